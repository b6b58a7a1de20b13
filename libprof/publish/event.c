/* Waiting and waking, on a futex. */
#include "libprof/publish/event.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock_source.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void bell_wait(struct bell *bell, uint32_t heard, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / 1000000000),
                                (long)(deadline_ns % 1000000000)};
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_BITSET_PRIVATE, heard,
            deadline_ns == BELL_FOREVER ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

bool bell_await_zero(struct bell *bell, uint32_t *word, uint64_t deadline_ns)
{
    for (;;) {
        uint32_t heard = LOAD_ACQUIRE(bell->rings);
        if (!ATOMIC_ADD(*word, 0))
            return true;
        if (clock_monotonic_ns() >= deadline_ns)
            return false;
        bell_wait(bell, heard, deadline_ns);
    }
}

void bell_ring(struct bell *bell)
{
    ATOMIC_ADD(bell->rings, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
