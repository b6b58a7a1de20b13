/* Dates and times as people type and read them, in the local time zone. */
#pragma once

#include "protocol/containers/text.h"

#include <stdint.h>

/* What a text names, in Unix time: "2026-03-01" is that whole day, and "2h ago" an instant. */
struct period {
    int64_t start_ms, end_ms; /* the end is the first moment after it */
};

/* NULL on success; else what is wrong, in words that follow the text. */
const char *datetime_parse(const char *text, int64_t now_ms, struct period *period);

/* "2026-03-01 14:05:09" */
void datetime_write(int64_t unix_ms, struct text *out);

/* "2026-03-01T13:05:09.250Z" */
void datetime_write_utc(int64_t unix_ms, struct text *out);
