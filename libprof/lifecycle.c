/* The library's life in a process: its start, pauses, forks, the ends of threads, and its own. */
#include "libprof/lifecycle.h"

#include "libprof/base/guard.h"
#include "libprof/base/heap.h"
#include "libprof/base/settings.h"
#include "libprof/collect/collector.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/fiber_loop.h"
#include "libprof/measure/frame.h"
#include "libprof/measure/gauge.h"
#include "libprof/measure/request.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/scope.h"
#include "libprof/measure/shared_thread.h"
#include "libprof/measure/siblings.h"
#include "libprof/publish/background.h"

#include <dlfcn.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

enum {
    KEYS_WITHOUT_MALLOC = 32,
    READ_AS_MARKED = 16, /* reading a context takes as long as marking so many */
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_end_key;
static bool prepared, has_key;
static pid_t running_in; /* the process whose run has started, or 0 */
static pid_t set_up_for; /* the process that our memory belongs to: see lifecycle_has_memory */
static bool stopped;

/* Our threads and destructors run this code, so a dlclose must not take it away: neither from the
 * shared library, nor from a plugin that has the static one inside. */
__attribute__((constructor(101))) static void stay_loaded(void)
{
    GUARDED;
    Dl_info info;
    struct link_map *object = NULL;
    if (dladdr1(&once, &info, (void **)&object, RTLD_DL_LINKMAP) && object && *object->l_name)
        dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static void stop(enum stop_reason reason)
{
    GUARDED;
    /* A child of vfork or clone has our memory but not our threads. */
    pid_t running = LOAD_ACQUIRE(running_in);
    if ((running && running != getpid()) || EXCHANGE(stopped, true))
        return;
    /* First, so that the wait for the last summary is not in it. */
    if (LOAD_ACQUIRE(prepared))
        resync_set_paused(true);
    if (running)
        background_stop(reason);
}

/* With this priority it runs after the program's exit handlers and destructors. */
__attribute__((destructor(101))) static void stop_at_exit(void)
{
    stop(STOP_AT_EXIT);
}

void prof_shutdown(void)
{
    stop(STOP_ON_REQUEST);
}

bool lifecycle_has_memory(void)
{
    return set_up_for == getpid();
}

static void end_thread(void *unused)
{
    (void)unused;
    uint64_t start = clock_ticks();
    if (!thread_self || thread_self->run.inherited || shared_thread_park(start))
        return;
    GUARDED;
    if (!lifecycle_has_memory())
        return;
    uint32_t contexts = thread_self->tree.count;
    frame_end_thread();
    scope_end_all();
    thread_retire();
    /* Summing is in floating point, on which the thread may have asked to trap. */
    fenv_t callers;
    feholdexcept(&callers);
    collector_reap();
    fesetenv(&callers);
    cost_add_since(start, READ_AS_MARKED * contexts, 1);
}

/* The rest waits for the child's first scope, which many children never reach. */
static void enter_child(void)
{
    pid_t parent = running_in;
    running_in = 0;
    set_up_for = getpid();
    budget_after_fork();
    pool_after_fork();
    heap_after_fork();
    resync_after_fork();
    thread_after_fork();
    place_after_fork();
    fiber_loops_after_fork();
    request_after_fork();
    gauges_after_fork();
    collector_after_fork(parent);
    background_after_fork();
}

static void prepare(void)
{
    set_up_for = getpid();
    settings_read();
    clock_start(!settings.monotonic_clock);
    has_key = pthread_key_create(&thread_end_key, end_thread) == 0;
    pthread_atfork(siblings_before_fork, NULL, enter_child);
    at_quick_exit(stop_at_exit);
    if (settings.start_paused || LOAD(stopped))
        resync_set_paused(true);
    STORE_RELEASE(prepared, true);
}

void lifecycle_prepare(void)
{
    if (LOAD_ACQUIRE(prepared))
        return;
    GUARDED;
    pthread_once(&once, prepare);
}

static void start_run(void)
{
    pid_t none = 0;
    if (!LOAD(running_in) && COMPARE_SWAP(running_in, &none, getpid())) {
        collector_start();
        background_start();
    }
}

void lifecycle_start(void)
{
    lifecycle_prepare();
    GUARDED;
    if (!LOAD(resync_paused))
        start_run();
}

static void join(bool even_if_paused)
{
    if (guard_inside)
        return;
    lifecycle_prepare();
    if (LOAD(resync_paused) && !even_if_paused)
        return;

    uint64_t start = clock_ticks();
    GUARDED;
    start_run();
    if (thread_self)
        thread_start_afresh(thread_self);
    else
        thread_self = thread_new();
    if (thread_self)
        shared_thread_displace(thread_self);
    if (thread_self && has_key)
        pthread_setspecific(thread_end_key, thread_self);
    cost_add_since(start, 0, 1);
}

/* Past its first few keys, the C library may call malloc to set one. */
static bool adopt(const void *site)
{
    bool may = !thread_self && !guard_inside && LOAD_ACQUIRE(running_in) && !LOAD(resync_paused) &&
               has_key && thread_end_key < KEYS_WITHOUT_MALLOC;
    if (!may)
        return false;
    uint64_t start = clock_ticks();
    bool adopted = shared_thread_adopt(site, start);
    if (adopted)
        pthread_setspecific(thread_end_key, thread_self);
    cost_add_since(start, 0, 1);
    return adopted;
}

void lifecycle_join_now(const void *site)
{
    if (thread_self && !thread_self->run.inherited)
        shared_thread_leave();
    else if (!adopt(site))
        join(false);
}

void lifecycle_join_alone(bool for_fiber)
{
    if (thread_self && !thread_self->run.inherited)
        shared_thread_leave();
    else
        join(for_fiber && LOAD(running_in));
}

void prof_enable(bool enabled)
{
    lifecycle_prepare();
    if (!LOAD(stopped) && enabled == clock_is_paused())
        resync_set_paused(!enabled);
}
