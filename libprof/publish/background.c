/* The program's side of the publisher.
 *
 * The publisher has a descriptor table of its own. So a second thread, the keeper, stays in the
 * program's table. It prints warnings and composes summaries; and if every thread of the program
 * ends without calling exit, it is the last, so that exit handlers find the program's files open.
 */
#include "libprof/publish/background.h"

#include "libprof/base/clock.h"
#include "libprof/base/guard.h"
#include "libprof/base/warning.h"
#include "libprof/measure/thread.h"
#include "libprof/publish/host.h"
#include "libprof/publish/publisher.h"
#include "libprof/publish/turns.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

enum {
    RETRY_MS = 500
};

static pthread_t keeper;
static bool started;
static uint32_t at_work; /* 1 until the keeper is done, when it rings the bell */
static struct bell done_bell;
static cpu_set_t first_cpus;

__attribute__((constructor(101))) static void note_cpus(void)
{
    GUARDED;
    sched_getaffinity(0, sizeof first_cpus, &first_cpus);
}

/* A new thread inherits what its maker has set for itself, which may be a real-time priority, the
 * one core that a game's main thread is pinned to, or floating-point traps. */
static void shed_inheritance(void)
{
    prctl(PR_SET_NAME, OWN_THREAD_NAME);
    int policy = sched_getscheduler(0);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    if (CPU_COUNT(&first_cpus))
        sched_setaffinity(0, sizeof first_cpus, &first_cpus);
    fesetenv(FE_DFL_ENV);
}

static void complain_of_thread(int error)
{
    errno = error;
    warn_once(WARNING_PUBLISHING, "cannot start a thread (%m); nothing is published");
}

static void fill_order(void)
{
    struct order *order = LOAD_ACQUIRE(duty.order);
    if (!order)
        return;
    composer_fill(order);
    STORE_RELEASE(duty.order, NULL);
    bell_ring(&duty.publisher_bell);
}

static void run_publisher(void *(*body)(void *))
{
    pthread_t publisher;
    STORE(duty.outcome, PUBLISHER_RUNNING);
    uint32_t rings = LOAD_ACQUIRE(duty.publisher_bell.rings);
    int error = pthread_create(&publisher, NULL, body, NULL);
    if (error) {
        /* No thread can start while the program is in an exec, which is no cause to complain. */
        if (!LOAD_ACQUIRE(duty.stop_within_ms))
            bell_wait(&duty.publisher_bell, rings, clock_monotonic_ns() + RETRY_MS * NS_PER_MS);
        error = pthread_create(&publisher, NULL, body, NULL);
    }
    if (error) {
        complain_of_thread(error);
        return;
    }
    for (;;) {
        uint32_t heard = LOAD_ACQUIRE(duty.keeper_bell.rings);
        warnings_print();
        fill_order();
        if (LOAD_ACQUIRE(duty.outcome) != PUBLISHER_RUNNING)
            break;
        bell_wait(&duty.keeper_bell, heard, BELL_FOREVER);
    }
    pthread_join(publisher, NULL);
}

static void *keep(void *unused)
{
    shed_inheritance();
    locale_t plain = host_leave_locale();
    composer_start();
    run_publisher(publisher_main);
    if (LOAD_ACQUIRE(duty.outcome) == PUBLISHER_MUST_SHARE)
        run_publisher(publisher_main_sharing);
    warnings_print();
    host_rejoin_locale(plain);
    STORE_RELEASE(at_work, 0);
    bell_ring(&done_bell);
    return unused;
}

void background_start(void)
{
    if (!host_allows_threads())
        return;
    /* Every signal is blocked in our threads from their first instruction. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    at_work = 1;
    int error = pthread_create(&keeper, NULL, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    STORE_RELEASE(started, !error);
    if (error) {
        complain_of_thread(error);
        warnings_print();
    }
}

void background_stop(unsigned wait_ms)
{
    STORE_RELEASE(duty.stop_within_ms, wait_ms);
    if (!LOAD_ACQUIRE(started) || pthread_equal(keeper, pthread_self()))
        return;
    bell_ring(&duty.publisher_bell);
    if (bell_await_zero(&done_bell, &at_work, clock_monotonic_ns() + wait_ms * NS_PER_MS))
        pthread_join(keeper, NULL);
    else
        pthread_detach(keeper);
}

void background_before_fork(void)
{
    turn_before_fork(&duty.publisher_bell);
}

void background_fork_done(void)
{
    turn_fork_done();
}

void background_after_fork(void)
{
    turn_after_fork();
    duty = (struct duty){0};
    started = false;
}
