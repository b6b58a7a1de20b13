/* UTF-8, whatever the locale. */
#include "protocol/containers/utf8.h"

uint32_t utf8_next(const char **cursor)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return UTF8_INVALID;

    unsigned following = bytes[0] < 0xe0 ? 1 : bytes[0] < 0xf0 ? 2 : 3;
    uint32_t code = bytes[0] & (0x3fU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[following] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UTF8_INVALID;
    *cursor += following;
    return code;
}

size_t utf8_copy(char *copy, size_t size, const char *string)
{
    size_t length = 0;
    while (*string) {
        const char *character = string;
        size_t bytes;
        if (utf8_next(&string) == UTF8_INVALID) {
            character = UTF8_REPLACEMENT;
            bytes = sizeof UTF8_REPLACEMENT - 1;
        } else {
            bytes = (size_t)(string - character);
        }
        if (length + bytes >= size)
            break;
        while (bytes--)
            copy[length++] = *character++;
    }
    copy[length] = '\0';
    return length;
}
