/* UTF-8, whatever the locale. Safe in a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID UINT32_MAX
#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define UTF8_ELLIPSIS "\xe2\x80\xa6"

/* Steps over one character and returns it; or over one bad byte, and returns UTF8_INVALID. */
uint32_t utf8_next(const char **cursor);

/* Copies as many whole characters as fit in `size` bytes with the NUL, putting U+FFFD for each
 * bad byte. Returns the length of the copy. */
size_t utf8_copy(char *copy, size_t size, const char *string);
