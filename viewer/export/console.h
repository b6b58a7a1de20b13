/* Printing for people, on a stream that may be a terminal. */
#pragma once

#include "protocol/containers/text.h"

#include <stdarg.h>
#include <stdio.h>

/* In columns; 0 unless it is a terminal that knows its size. */
int console_width(FILE *out);

/* Prints a line, in which users' text is made printable. */
void console_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void console_vline(FILE *out, const char *prefix, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Prints a text as it is, and frees it. */
void console_print(struct text *text, FILE *out);
