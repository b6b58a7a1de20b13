/* Printing for people, on a stream that may be a terminal. */
#include "viewer/export/console.h"

#include "protocol/containers/text.h"
#include "viewer/base/or_die.h"

#include <sys/ioctl.h>

int console_width(FILE *out)
{
    struct winsize terminal;
    return ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
}

void console_vline(FILE *out, const char *prefix, const char *format, va_list arguments)
{
    struct text line = {0};
    text_vaddf_printable(&line, format, arguments);
    or_die(!line.failed);
    fprintf(out, "%s%s\n", prefix, text_string(&line));
    text_free(&line);
}

void console_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    console_vline(out, "", format, arguments);
    va_end(arguments);
}
