/* A futex event. */
#include "libprof/base/event.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock_source.h"

#include <limits.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

struct event publisher_event;

uint32_t event_count(const struct event *event)
{
    return LOAD_ACQUIRE(event->count); /* pairs with event_signal */
}

void event_signal(struct event *event)
{
    ATOMIC_ADD(event->count, 1);
    syscall(SYS_futex, &event->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void event_wait(struct event *event, uint32_t count, uint64_t deadline_ns)
{
    struct timespec deadline = clock_timespec(deadline_ns);
    syscall(SYS_futex, &event->count, FUTEX_WAIT_BITSET_PRIVATE, count,
            deadline_ns == EVENT_FOREVER ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

void event_sleep(uint64_t ns)
{
    event_wait(&(struct event){0}, 0, clock_monotonic_ns() + ns);
}
