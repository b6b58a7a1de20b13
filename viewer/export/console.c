/* Printing for people, on a stream that may be a terminal. */
#include "viewer/export/console.h"

#include "protocol/text.h"
#include "viewer/model/must.h"

#include <sys/ioctl.h>

int console_width(FILE *out)
{
    struct winsize terminal;
    return ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
}

void console_line(FILE *out, const char *format, ...)
{
    struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&line, format, arguments);
    va_end(arguments);
    must(!line.failed);
    fprintf(out, "%s\n", text_string(&line));
    text_free(&line);
}
