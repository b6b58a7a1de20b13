/* The project's string buffer. */
#include "protocol/containers/text.h"

#include "protocol/containers/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

/* Makes room for `length` more bytes and a NUL, and returns where they go. */
static char *extend(struct text *text, size_t length)
{
    size_t old_length = text->bytes.count;
    bool fits = length < text->bytes.capacity - old_length;
    if (text->failed || !(fits || array_resize(&text->bytes, old_length + length + 1))) {
        text->failed = true;
        return NULL;
    }
    text->bytes.count = old_length + length;
    text->bytes.items[text->bytes.count] = '\0';
    return text->bytes.items + old_length;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    char *place = extend(text, length);
    if (place && length)
        memcpy(place, bytes, length);
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_spaces(struct text *text, size_t count)
{
    char *place = extend(text, count);
    if (place)
        memset(place, ' ', count);
}

/* A summary is mostly integers, and printf is slow at them. */
void text_add_number(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

__attribute__((format(printf, 2, 0))) static void
add_formatted(struct text *text, const char *format, va_list arguments)
{
    char brief[128];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    char *place = length < 0 ? NULL : extend(text, (size_t)length);
    if (!place)
        text->failed = true;
    else if ((size_t)length < sizeof brief)
        memcpy(place, brief, (size_t)length);
    else
        vsnprintf(place, (size_t)length + 1, format, again);
    va_end(again);
}

void text_addf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

/* Line separators, and the marks that make a terminal reorder what follows. */
static bool moves_text(uint32_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

bool text_is_printable(uint32_t code)
{
    return !is_control(code) && !moves_text(code) && code != UTF8_INVALID;
}

/* How many bytes at its start are printable ASCII, as most strings are throughout. */
static size_t plain_length(const char *string)
{
    size_t length = 0;
    while (string[length] >= ' ' && string[length] <= '~')
        length++;
    return length;
}

void text_add_printable(struct text *text, const char *string)
{
    size_t plain = plain_length(string);
    if (plain)
        text_add_bytes(text, string, plain);
    string += plain;
    while (*string) {
        const char *start = string;
        uint32_t code = utf8_next(&string);
        if (code == '\n' || code == '\r' || code == '\t')
            text_add(text, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        else if (is_control(code))
            text_addf(text, "\\x%02x", code);
        else if (moves_text(code))
            text_addf(text, "\\u%04x", code);
        else if (code == UTF8_INVALID)
            text_add(text, UTF8_REPLACEMENT);
        else
            text_add_bytes(text, start, (size_t)(string - start));
    }
}

void text_vaddf_printable(struct text *text, const char *format, va_list arguments)
{
    struct text raw = {0};
    add_formatted(&raw, format, arguments);
    text_add_printable(text, text_string(&raw));
    text->failed |= raw.failed;
    text_free(&raw);
}

static locale_t utf8_locale; /* if there is none, uselocale changes nothing */

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

int text_width(const char *string)
{
    size_t plain = plain_length(string);
    if (!string[plain])
        return (int)plain;
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_utf8_locale);
    locale_t callers = uselocale(utf8_locale);
    int width = 0;
    while (*string) {
        int more = wcwidth((wchar_t)utf8_next(&string));
        width += more < 0 ? 1 : more;
    }
    uselocale(callers);
    return width;
}

const char *text_string(const struct text *text)
{
    return text->bytes.items ? text->bytes.items : "";
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->bytes.count) {
        text->bytes.count = length;
        text->bytes.items[length] = '\0';
    }
}

void text_drop(struct text *text, size_t length)
{
    if (length) {
        text->bytes.count -= length;
        memmove(text->bytes.items, text->bytes.items + length, text->bytes.count + 1);
    }
}

void text_free(struct text *text)
{
    array_free(&text->bytes);
    text->failed = false;
}
