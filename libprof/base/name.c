/* Makes users' names fit, without making two of them one. */
#include "libprof/base/name.h"

#include "protocol/containers/map.h"
#include "protocol/containers/utf8.h"

#include <string.h>

void name_write_hash(char *out, const char *name, size_t length)
{
    uint64_t hash = hash_bytes(0, name, length);
    *out++ = '#';
    for (int digit = 1; digit < NAME_HASH_LENGTH; digit++, hash >>= 4)
        *out++ = "0123456789abcdef"[hash % 16];
    *out = '\0';
}

/* `copy` holds the start of the name, in its first `length` bytes. */
static void add_hash(char *copy, size_t length, size_t size, const char *name)
{
    if (length + NAME_HASH_LENGTH >= size) {
        length = size - NAME_HASH_LENGTH - sizeof UTF8_ELLIPSIS;
        for (int back = 0; back < 3 && (copy[length] & 0xc0) == 0x80; back++)
            length--;
        length = (size_t)(stpcpy(copy + length, UTF8_ELLIPSIS) - copy);
    }
    name_write_hash(copy + length, name, strlen(name));
}

bool name_cut(char *copy, size_t size, const char *name)
{
    size_t length = strnlen(name, size - 1);
    memcpy(copy, name, length);
    copy[length] = '\0';
    if (name[length])
        add_hash(copy, length, size, name);
    return !name[length];
}

bool name_clean(char *copy, size_t size, const char *name)
{
    size_t length = utf8_copy(copy, size, name);
    bool unchanged = strcmp(copy, name) == 0;
    if (!unchanged)
        add_hash(copy, length, size, name);
    return unchanged;
}

void name_to_stem(char *name)
{
    char *out = name;
    bool in_number = false;
    for (const char *at = name; *at; at++) {
        bool is_digit = *at >= '0' && *at <= '9';
        if (!is_digit || !in_number)
            *out++ = (char)(is_digit ? '*' : *at);
        in_number = is_digit;
    }
    while (*out)
        *out++ = '\0';
}
