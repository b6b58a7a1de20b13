/* Waiting and waking with no lock and no descriptor, so that it survives a fork at any moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BELL_FOREVER UINT64_MAX

/* Read `rings` with LOAD_ACQUIRE, then test the condition, then wait with what was read. */
struct bell {
    uint32_t rings;
};

/* Returns once the bell has rung since `heard`, or at the monotonic deadline, or sooner. */
void bell_wait(struct bell *bell, uint32_t heard, uint64_t deadline_ns);

/* Waits for a word whose writers ring the bell. False if the deadline comes first. */
bool bell_await_zero(struct bell *bell, uint32_t *word, uint64_t deadline_ns);

void bell_ring(struct bell *bell);
