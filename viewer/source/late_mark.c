/* The "late_ms" that a relay adds to a summary. */
#include "viewer/source/late_mark.h"

#include <inttypes.h>

#define KEY ",\"late_ms\":"

enum {
    LEAST_MS = 1000,
    MAX_DIGITS = 12,
};

void late_mark_add(struct text *json, uint64_t late_ns)
{
    if (late_ns / 1000000 < LEAST_MS)
        return;
    text_truncate(json, text_length(json) - 1);
    text_addf(json, KEY "%" PRIu64 "}", late_ns / 1000000);
}

uint64_t late_mark_take(char *json, size_t *length)
{
    char *brace = json + *length - 1, *digits = brace;
    while (digits > json && brace - digits < MAX_DIGITS && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if ((size_t)(digits - json) < strlen(KEY) ||
        memcmp(digits - strlen(KEY), KEY, strlen(KEY)) != 0)
        return 0;
    char *key = digits - strlen(KEY);
    *key = '}';
    *length = (size_t)(key - json) + 1;
    return strtoull(digits, NULL, 10) * 1000000;
}
