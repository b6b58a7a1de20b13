/* A summary as JSON, in the form that summary.schema.json describes. */
#pragma once

#include "protocol/summary.h"

/* Replaces `json` with one line of JSON, whatever its size, without the line end. Calls none of
 * cJSON's allocator hooks. Needs the C locale's numbers. False when memory runs out. */
bool summary_encode(const struct summary *summary, struct text *json);

/* Reads one summary, which need not end in NUL. All its indexes are in range and all its strings
 * valid UTF-8. On failure it returns NULL and adds the cause, in a few words, to `error`. */
struct summary *summary_decode(const char *json, size_t length, struct text *error);

/* The last step of decoding: whether its parts fit together, so that no reader has to check. */
bool summary_validate(const struct summary *summary, struct text *error);
