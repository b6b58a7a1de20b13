/* Counts what the library could not measure as asked. */
#pragma once

#include "libprof/base/atomic.h"
#include "protocol/summary.h"

extern uint64_t losses[LOSS_COUNT];

static inline void loss_note(enum loss kind)
{
    ATOMIC_ADD(losses[kind], 1);
}
