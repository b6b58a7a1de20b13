/* What has slowed a loop, and where requests wait, in words. They are printable. */
#pragma once

#include "protocol/figures.h"

/* "/get works for 51.0 ms", or "50 requests suspended in /get/Query for 10.0 s". */
void slowdown_write(const struct summary *summary, uint32_t thread, struct text *out);

/* ", where the run's mean is 3.00 ms". */
void slowdown_write_usual(const struct summary *summary, uint32_t thread, struct text *out);

/* Of a context that has some: "50 requests suspended in /get/Query for 10.0 s". */
void waiting_write(const struct summary *summary, const struct summary_context *context,
                   struct text *out);
