/* The project's string buffer. A zeroed one is empty. When memory runs out it sets `failed`
 * and ignores what follows, so that a writer checks once, at the end. */
#pragma once

#include "protocol/containers/array.h"

#include <stdarg.h>
#include <stdint.h>

struct text {
    ARRAY(char) bytes; /* the count leaves out the final NUL */
    bool failed;
};

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_spaces(struct text *text, size_t count);
void text_add_number(struct text *text, uint64_t number);
void text_addf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a user's string so that no terminal acts on it: control and direction-changing characters
 * become escapes such as \n, \x1b and \u202e, and invalid UTF-8 becomes U+FFFD. */
void text_add_printable(struct text *text, const char *string);

/* The same for a formatted message, which may hold users' strings. */
void text_vaddf_printable(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The columns that a printable string takes on a terminal. It is UTF-8 whatever the locale. */
int text_width(const char *string);

static inline bool text_starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

/* What a noun ends in after this count. */
static inline const char *text_plural(double count)
{
    return count == 1 ? "" : "s";
}

/* Whether text_add_printable leaves this character as it is. */
bool text_is_printable(uint32_t code);

/* Never NULL. Valid until the text next changes. */
const char *text_string(const struct text *text);

static inline size_t text_length(const struct text *text)
{
    return text->bytes.count;
}

/* Keeps the first `length` bytes, and the memory. */
void text_truncate(struct text *text, size_t length);

/* Removes the first `length` bytes, of which it must have as many. */
void text_drop(struct text *text, size_t length);

void text_free(struct text *text);
