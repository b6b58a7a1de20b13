/* Printing for people, on a stream that may be a terminal. */
#include "viewer/export/console.h"

#include "viewer/base/or_die.h"

#include <sys/ioctl.h>

int console_width(FILE *out)
{
    struct winsize terminal;
    return ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0;
}

void console_print(struct text *text, FILE *out)
{
    or_die(!text->failed);
    fputs(text_string(text), out);
    text_free(text);
}

void console_vline(FILE *out, const char *prefix, const char *format, va_list arguments)
{
    struct text line = {0};
    text_add(&line, prefix);
    text_vaddf_printable(&line, format, arguments);
    text_add(&line, "\n");
    console_print(&line, out);
}

void console_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    console_vline(out, "", format, arguments);
    va_end(arguments);
}
