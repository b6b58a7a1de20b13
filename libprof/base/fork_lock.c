/* Makes a fork wait for our threads. */
#include "libprof/base/fork_lock.h"

#include "libprof/base/atomic.h"
#include "libprof/base/event.h"
#include "libprof/base/guard.h"

#include <errno.h>
#include <pthread.h>

enum {
    NAP_NS = 100000,
    MOST_NAPS = 1000,
};

/* Each side adds to its own and then reads the other's, so at least one of them waits. */
static int forks, holders;

static void nap(void)
{
    int error = errno;
    event_sleep(NAP_NS);
    errno = error;
}

void fork_lock_at_once(void)
{
    ATOMIC_ADD(holders, 1);
}

void fork_unlock(void)
{
    ATOMIC_ADD(holders, -1);
}

void fork_lock(void)
{
    for (fork_lock_at_once(); ATOMIC_ADD(forks, 0) > 0; fork_lock_at_once()) {
        fork_unlock();
        nap();
    }
}

static void before_fork(void)
{
    ATOMIC_ADD(forks, 1);
    for (int naps = 0; ATOMIC_ADD(holders, 0) && naps < MOST_NAPS; naps++)
        nap();
}

static void in_parent(void)
{
    ATOMIC_ADD(forks, -1);
}

static void in_child(void)
{
    forks = holders = 0;
}

/* So early that the program's handlers lie outside these. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    GUARDED;
    pthread_atfork(before_fork, in_parent, in_child);
}
