/* Every process under `profview run` has this library, and most are a script's helpers. One shows
 * when it presents a frame, runs an event loop or has computed for a while. For the last, a thread
 * watches the CPU time: a timer's signal handler could not safely start the library. */
#include "preload/start.h"

#include "preload/base.h"
#include "preload/handler.h"
#include "preload/interface.h"
#include "preload/modules.h"

#include <errno.h>
#include <linux/futex.h>
#include <prof.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HELPER_MS = 500, /* of an event loop's age, or of CPU time */
    NAMED_CPU_MS = 50,
    NAMED_AGE_MS = 1000,
    WATCHER_STARTING = -1,
};

/* The flags and ids are stored by any thread, and pair with each other's loads. */
static struct process {
    pid_t pid;
    bool is_named; /* on profview's command line */
    uint64_t born_ns, cpu_before_ns;
    long child_faults_before; /* these two last through an exec */
    bool started, wanted;
    pid_t watcher; /* its thread id, or 0 */
    int watcher_stops;
} process;

static bool left_to_program;

bool start_is_left_to_program(void)
{
    return left_to_program;
}

static long child_faults(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt;
}

static bool is_launcher(void)
{
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ||
           child_faults() != process.child_faults_before;
}

static bool is_worth_listing(void)
{
    uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - process.cpu_before_ns;
    uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - process.born_ns;
    if (LOAD_ACQUIRE(process.wanted) || cpu_ns >= HELPER_MS * MS)
        return true;
    return process.is_named && (cpu_ns >= NAMED_CPU_MS * MS || age_ns >= NAMED_AGE_MS * MS) &&
           !is_launcher();
}

static void *watch(void *unused)
{
    STORE_RELEASE(process.watcher, (pid_t)syscall(SYS_gettid));
    prctl(PR_SET_NAME, "libprof");
    while (!LOAD_ACQUIRE(process.watcher_stops)) {
        bool young = clock_ns(CLOCK_MONOTONIC) - process.born_ns < NAMED_AGE_MS * MS;
        struct timespec rest = {.tv_nsec = (long)((young ? NAMED_CPU_MS : HELPER_MS) * MS)};
        syscall(SYS_futex, &process.watcher_stops, FUTEX_WAIT_PRIVATE, 0, &rest);
        if (!LOAD_ACQUIRE(process.watcher_stops) && is_worth_listing())
            start_now();
    }
    return unused;
}

static void watcher_start(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    STORE_RELEASE(process.watcher_stops, false);
    STORE_RELEASE(process.watcher, WATCHER_STARTING);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    else
        STORE_RELEASE(process.watcher, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void watcher_tell_to_stop(void)
{
    STORE_RELEASE(process.watcher_stops, true);
    syscall(SYS_futex, &process.watcher_stops, FUTEX_WAKE_PRIVATE, 1);
}

bool start_is_own_process(void)
{
    return process.pid == getpid();
}

/* pthread_join would return while the kernel still counts it. */
bool start_stop_watcher(void)
{
    if (!start_is_own_process() || !LOAD_ACQUIRE(process.watcher) || LOAD_ACQUIRE(process.started))
        return false;
    int error = errno;
    watcher_tell_to_stop();
    for (pid_t tid; (tid = LOAD_ACQUIRE(process.watcher)) == WATCHER_STARTING ||
                    syscall(SYS_tgkill, process.pid, tid, 0) == 0;)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
    STORE_RELEASE(process.watcher, 0);
    errno = error;
    return true;
}

void start_now(void)
{
    if (LOAD_ACQUIRE(process.started))
        return;
    prof_start();
    STORE_RELEASE(process.started, true);
    watcher_tell_to_stop();
}

bool start_for_loop(bool may_be_in_handler)
{
    if (LOAD_ACQUIRE(process.started))
        return true;
    if (!start_is_own_process() ||
        (!process.is_named && clock_ns(CLOCK_MONOTONIC) - process.born_ns < HELPER_MS * MS))
        return false;
    if (may_be_in_handler && handler_guess() != HANDLER_NONE) {
        STORE_RELEASE(process.wanted, true);
        return false;
    }
    start_now();
    return true;
}

/* The watcher must not be what keeps the process alive after main has called pthread_exit. */
static void outlive_main(void *unused)
{
    (void)unused;
    if (start_stop_watcher())
        start_now();
}

static void begin_process(void)
{
    process = (struct process){.pid = getpid(), .born_ns = clock_ns(CLOCK_MONOTONIC)};
}

__attribute__((constructor)) static void set_up(void)
{
    int error = errno;
    begin_process();
    const char *named = getenv(PRELOAD_PID_VARIABLE);
    process.is_named = named && strtol(named, NULL, 10) == process.pid;
    process.cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    process.child_faults_before = child_faults();
    pthread_atfork(NULL, NULL, begin_process);

    pthread_key_t key;
    left_to_program = modules_have_static_library();
    if (!left_to_program && pthread_key_create(&key, outlive_main) == 0) {
        pthread_setspecific(key, &process);
        watcher_start();
    }
    errno = error;
}

/* A sandbox's launcher needs to have a single thread for these two. */
static int call_without_watcher(long number, int first, int second)
{
    bool watched = start_stop_watcher();
    int result = (int)syscall(number, first, second), error = errno;
    if (watched && !LOAD_ACQUIRE(process.started))
        watcher_start();
    errno = error;
    return result;
}

EXPORTED int unshare(int flags)
{
    return call_without_watcher(SYS_unshare, flags, 0);
}

EXPORTED int setns(int fd, int nstype)
{
    return call_without_watcher(SYS_setns, fd, nstype);
}
