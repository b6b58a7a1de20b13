/* The program's side of the publisher.
 *
 * The publisher has a descriptor table of its own. So a second thread, the keeper, stays in the
 * program's table and sleeps. It prints complaints; and if every thread of the program ends without
 * calling exit, it is the last, so that exit handlers still find the program's files open. */
#include "libprof/publish/keeper.h"

#include "libprof/base/clock.h"
#include "libprof/base/complaint.h"
#include "libprof/base/guard.h"
#include "libprof/measure/thread.h"
#include "libprof/publish/host.h"
#include "libprof/publish/publisher.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

enum {
    FORK_WAIT_MS = 90
};

static pthread_t keeper;
static bool started, done;
static cpu_set_t first_cpus;

__attribute__((constructor(101))) static void note_cpus(void)
{
    GUARDED;
    sched_getaffinity(0, sizeof first_cpus, &first_cpus);
}

/* A new thread inherits what its maker has set for itself, which may be a real-time priority or
 * the one core that a game's main thread is pinned to. */
static void shed_inheritance(void)
{
    prctl(PR_SET_NAME, OWN_THREAD_NAME);
    int policy = sched_getscheduler(0);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    if (CPU_COUNT(&first_cpus))
        sched_setaffinity(0, sizeof first_cpus, &first_cpus);
}

static void complain_of_thread(int error)
{
    errno = error;
    complain(TOPIC_PUBLISHING, "cannot start a thread (%m); nothing is published");
}

static void run_publisher(void)
{
    pthread_t publisher;
    STORE(duty.outcome, PUBLISHER_RUNNING);
    int error = pthread_create(&publisher, NULL, publisher_main, NULL);
    if (error) {
        complain_of_thread(error);
        return;
    }
    for (;;) {
        uint32_t heard = ACQUIRE(duty.keeper_bell.rings);
        complaints_print();
        if (ACQUIRE(duty.outcome) != PUBLISHER_RUNNING)
            break;
        bell_wait(&duty.keeper_bell, heard, BELL_FOREVER);
    }
    pthread_join(publisher, NULL);
}

static void *keep(void *unused)
{
    shed_inheritance();
    do
        run_publisher();
    while (ACQUIRE(duty.outcome) == PUBLISHER_MUST_SHARE);
    complaints_print();
    PUBLISH(done, true);
    bell_ring(&duty.program_bell);
    return unused;
}

void keeper_start(void)
{
    if (!host_allows_threads())
        return;
    /* Every signal is blocked in our threads from their first instruction. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&keeper, NULL, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    PUBLISH(started, !error);
    if (error) {
        complain_of_thread(error);
        complaints_print();
    }
}

static bool wait_until(const bool *flag, bool value, unsigned wait_ms)
{
    uint64_t deadline_ns = clock_monotonic_ns() + wait_ms * NS_PER_MS;
    bell_ring(&duty.publisher_bell);
    for (;;) {
        uint32_t heard = ACQUIRE(duty.program_bell.rings);
        if (ACQUIRE(*flag) == value)
            return true;
        if (clock_monotonic_ns() >= deadline_ns)
            return false;
        bell_wait(&duty.program_bell, heard, deadline_ns);
    }
}

void keeper_stop(unsigned wait_ms)
{
    PUBLISH(duty.stopping, true);
    if (!ACQUIRE(started) || pthread_equal(keeper, pthread_self()))
        return;
    if (wait_until(&done, true, wait_ms))
        pthread_join(keeper, NULL);
    else
        pthread_detach(keeper);
}

/* Either the publisher sees `forks` and keeps out of nanomsg, or we see `in_nanomsg` and wait. */
void keeper_before_fork(void)
{
    ADD(duty.forks, 1);
    if (!__atomic_load_n(&duty.in_nanomsg, __ATOMIC_SEQ_CST))
        return;
    GUARDED;
    wait_until(&duty.in_nanomsg, false, FORK_WAIT_MS);
}

void keeper_fork_done(void)
{
    ADD(duty.forks, -1);
}

void keeper_after_fork(void)
{
    duty = (struct duty){.nanomsg_unusable = duty.nanomsg_unusable || duty.in_nanomsg};
    started = done = false;
}
