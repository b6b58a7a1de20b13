/* Starts and stops the library's two threads.
 *
 * The publisher has a descriptor table of its own. So a second thread, the monitor, stays in the
 * program's table. It prints the warnings. And if every thread of the program ends without calling
 * exit, it keeps the program's files open for the exit handlers.
 *
 * The program's thread starts both, since pthread_create calls malloc: see base/heap.c. */
#include "libprof/publish/background.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock.h"
#include "libprof/base/warning.h"
#include "libprof/private/nanomsg.h"
#include "libprof/publish/host.h"
#include "libprof/publish/own_thread.h"
#include "libprof/publish/sampling.h"

#include <errno.h>

enum {
    MOST_WAIT_MS = 3000, /* the publisher's own waits end sooner, unless a file system hangs */
    JOIN_WAIT_MS = 100,
};

static struct background {
    pthread_t monitor, publisher;
    bool started; /* released after both handles are set; background_stop acquires it */
    bool done;    /* the monitor's, before it signals `done_event` */
    struct event done_event;
    struct publisher_control control;
} background;

static void run_publisher(void)
{
    publisher_run(&background.control);
}

/* glibc calls exit on the last thread to end, and exit handlers expect a stack of the usual size.
 */
static void *outlive_monitor(void *unused)
{
    pthread_join(background.monitor, NULL);
    return unused;
}

static void run_monitor(void)
{
    struct publisher_control *control = &background.control;
    for (bool finished = false; !finished;) {
        uint32_t count = event_count(&control->wake_monitor);
        finished = LOAD_ACQUIRE(control->finished);
        warnings_print();
        if (!finished)
            event_wait(&control->wake_monitor, count, EVENT_FOREVER);
    }
    /* The program has no thread left that would stop us, and we must not wait for one. */
    if (control->program_has_ended) {
        pthread_t last;
        STORE(background.started, false);
        pthread_join(background.publisher, NULL);
        pthread_create(&last, NULL, outlive_monitor, NULL);
    }
    STORE_RELEASE(background.done, true);
    event_signal(&background.done_event);
}

void background_start(void)
{
    if (!host_allows_threads())
        return;
    int error = own_thread_start(OWN_THREAD_MONITOR, run_monitor, &background.monitor);
    bool has_monitor = !error;
    if (has_monitor)
        error = own_thread_start(OWN_THREAD_PUBLISHER, run_publisher, &background.publisher);
    STORE_RELEASE(background.started, !error);
    if (!error)
        return;
    if (has_monitor) {
        STORE_RELEASE(background.control.finished, true);
        event_signal(&background.control.wake_monitor);
        pthread_join(background.monitor, NULL);
    }
    errno = error;
    warn_once(WARNING_PUBLISHING, "cannot start a thread (%m); nothing is published");
    warnings_print();
}

static bool await_done(void)
{
    uint64_t deadline_ns = clock_monotonic_ns() + MOST_WAIT_MS * NS_PER_MS;
    for (;;) {
        uint32_t count = event_count(&background.done_event);
        if (LOAD_ACQUIRE(background.done))
            return true;
        if (clock_monotonic_ns() >= deadline_ns)
            return false;
        event_wait(&background.done_event, count, deadline_ns);
    }
}

/* A leak checker reports a thread that is still there. But its end calls free, and exit may have
 * been called with the program's heap locked. */
static void release_thread(pthread_t thread, bool done, enum stop_reason reason)
{
    if (!done)
        pthread_detach(thread);
    else if (reason == STOP_ON_REQUEST)
        pthread_join(thread, NULL);
    else
        own_thread_join_or_detach(thread, JOIN_WAIT_MS);
}

void background_stop(enum stop_reason reason)
{
    STORE(background.control.stop, reason);
    if (!LOAD_ACQUIRE(background.started))
        return;
    event_signal(&publisher_event);
    bool done = await_done();
    if (!done) {
        warn_once(WARNING_STOPPING, "the last summary was not out after %d s, and may be missing",
                  MOST_WAIT_MS / 1000);
        warnings_print();
    }
    release_thread(background.publisher, done, reason);
    release_thread(background.monitor, done, reason);
}

void background_after_fork(void)
{
    background = (struct background){0};
    own_threads_after_fork();
    nanomsg_after_fork();
    sampling_after_fork();
}
