/* The "late_ms" that a relay adds, as the last key, to a summary that is late already. The next
 * profview cannot see that delay for itself. */
#pragma once

#include "protocol/containers/text.h"

/* To a text that ends with a summary's closing brace. A short delay is not worth a mark. */
void late_mark_add(struct text *json, uint64_t late_ns);

/* Cuts the mark out of the JSON, and returns its delay; 0 if there is none. */
uint64_t late_mark_take(char *json, size_t *length);
