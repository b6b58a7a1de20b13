/* What the user types to find rows. */
#include "viewer/model/live/filter.h"

#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"

#include <locale.h>
#include <wctype.h>

/* By way of the capital, so that the two small sigmas are one. */
static uint32_t fold(uint32_t code)
{
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return unicode ? towlower_l(towupper_l(code, unicode), unicode) : code;
}

/* The result is only ever compared, so all but ASCII takes the four-byte form of UTF-8. */
static void add_folded(uint32_t code, struct text *out)
{
    char bytes[] = {(char)(0xf0 | code >> 18), (char)(0x80 | (code >> 12 & 0x3f)),
                    (char)(0x80 | (code >> 6 & 0x3f)), (char)(0x80 | (code & 0x3f))};
    if (code == U'ß')
        text_add(out, "ss");
    else if (code < 0x80)
        text_add_bytes(out, &(char){(char)code}, 1);
    else
        text_add_bytes(out, bytes, sizeof bytes);
}

static void fold_text(const char *string, struct text *out)
{
    text_truncate(out, 0);
    while (*string) {
        const char *start = string;
        while (*string && (unsigned char)*string < 0x80)
            string++;
        text_add_bytes(out, start, (size_t)(string - start));
        /* A character that is still being typed is invalid, and asks for nothing yet. */
        uint32_t code = *string ? utf8_next(&string) : UTF8_INVALID;
        if (code != UTF8_INVALID)
            add_folded(fold(code), out);
    }
    or_die(!out->failed);
    ARRAY_FOR_EACH (byte, &out->bytes)
        *byte = (char)(*byte >= 'A' && *byte <= 'Z' ? *byte - 'A' + 'a' : *byte);
}

void filter_set(struct filter *filter, const char *typed)
{
    text_truncate(&filter->typed, 0);
    text_add(&filter->typed, typed);
    fold_text(typed, &filter->terms);
    ARRAY_FOR_EACH (byte, &filter->terms.bytes)
        *byte = (char)(*byte == ' ' ? '\0' : *byte);
}

bool filter_matches(struct filter *filter, const char *text)
{
    const char *term = text_string(&filter->terms), *end = term + text_length(&filter->terms);
    if (term < end)
        fold_text(text, &filter->subject);
    for (; term < end; term += strlen(term) + 1) {
        bool excludes = *term == '!';
        const char *word = term + excludes;
        if (*word && (strstr(text_string(&filter->subject), word) != NULL) == excludes)
            return false;
    }
    return true;
}

void filter_free(struct filter *filter)
{
    text_free(&filter->typed);
    text_free(&filter->terms);
    text_free(&filter->subject);
}
