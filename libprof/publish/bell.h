/* Waiting and waking with no lock and no descriptor, so that it survives a fork at any moment. */
#pragma once

#include <stdint.h>

#define BELL_FOREVER UINT64_MAX

/* Read `rings` with ACQUIRE, then test the condition, then wait with what was read. */
struct bell {
    uint32_t rings;
};

/* Returns once the bell has rung since `heard`, or at the monotonic deadline, or sooner. */
void bell_wait(struct bell *bell, uint32_t heard, uint64_t deadline_ns);

void bell_ring(struct bell *bell);
