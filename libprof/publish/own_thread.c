/* The library's own threads, and how they keep out of the program's way. */
#include "libprof/publish/own_thread.h"

#include "libprof/base/folder.h"
#include "libprof/base/fork_lock.h"
#include "libprof/base/guard.h"
#include "libprof/base/syscalls.h"

#include <fenv.h>
#include <link.h>
#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Present under AddressSanitizer. That calls malloc as a thread starts, and may leave its
 * heap locked in a child that is forked meanwhile. */
extern void __asan_init(void) __attribute__((weak));

enum {
    STACK_BYTES = 160 << 10,
    LARGE_STACK_BYTES = 1 << 20, /* for the name service's plugins, and for the demangler */
    CLOSE_AFTER_UNSHARING = 2,   /* a flag of close_range, which older headers lack */
};

static struct slot {
    void (*body)(void);
    pid_t tid; /* set before the thread runs, to -1; then its own to write; 0 once it has ended */
} slots[OWN_THREAD_COUNT];

static cpu_set_t first_cpus;
static size_t thread_local_bytes; /* glibc takes these out of each thread's stack */

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            thread_local_bytes += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

__attribute__((constructor(101))) static void note_process(void)
{
    GUARDED;
    sched_getaffinity(0, sizeof first_cpus, &first_cpus);
    dl_iterate_phdr(add_thread_locals, NULL);
}

/* A new thread inherits what its maker has set for itself, which may be a real-time priority, the
 * one core that a game's main thread is pinned to, or floating-point traps. */
static void reset_inherited_state(void)
{
    prctl(PR_SET_NAME, "libprof");
    int policy = sched_getscheduler(0);
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    if (CPU_COUNT(&first_cpus))
        sched_setaffinity(0, sizeof first_cpus, &first_cpus);
    fesetenv(FE_DFL_ENV);
}

static void *run(void *argument)
{
    struct slot *slot = argument;
    guard_set_inside(true);
    if (__asan_init)
        fork_unlock();
    STORE(slot->tid, (pid_t)sys_gettid());
    reset_inherited_state();
    uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); /* a constant: nothing to free */
    slot->body();
    uselocale(LC_GLOBAL_LOCALE);
    STORE(slot->tid, 0);
    guard_set_inside(false);
    guard_inside = true; /* for the C library's last calls of free */
    return NULL;
}

int own_thread_start(enum own_thread which, void (*body)(void), pthread_t *thread)
{
    bool by_publisher = which == OWN_THREAD_RESOLVER || which == OWN_THREAD_SAMPLER;
    size_t stack_bytes = by_publisher ? LARGE_STACK_BYTES : STACK_BYTES;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes + thread_local_bytes);
    slots[which].body = body;
    STORE(slots[which].tid, -1);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (__asan_init)
        (by_publisher ? fork_lock : fork_lock_at_once)();
    int error = pthread_create(thread, &attributes, run, &slots[which]);
    if (__asan_init && error)
        fork_unlock();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        STORE(slots[which].tid, 0);
    return error;
}

void own_thread_join_or_detach(pthread_t thread, unsigned wait_ms)
{
    struct timespec deadline = clock_timespec((clock_unix_ms() + wait_ms) * NS_PER_MS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

pid_t own_thread_id(enum own_thread which)
{
    return LOAD(slots[which].tid);
}

bool own_thread_has_id(pid_t tid)
{
    for (size_t i = 0; i < OWN_THREAD_COUNT; i++)
        if (LOAD(slots[i].tid) == tid)
            return true;
    return false;
}

unsigned own_threads_running(void)
{
    unsigned count = 0;
    for (size_t i = 0; i < OWN_THREAD_COUNT; i++)
        count += LOAD(slots[i].tid) != 0;
    return count;
}

void own_threads_after_fork(void)
{
    for (size_t i = 0; i < OWN_THREAD_COUNT; i++)
        slots[i].tid = 0;
}

/* The program's file locks stay: they belong to its table, not to this copy of it. */
static void close_copies(void)
{
    sys_close(STDIN_FILENO); /* in case the table is full */
    struct folder open_files;
    if (!folder_open(&open_files, "/proc/thread-self/fd")) {
        struct rlimit limit = {0};
        getrlimit(RLIMIT_NOFILE, &limit);
        for (rlim_t number = 0; number < limit.rlim_cur; number++)
            sys_close((int)number);
        return;
    }
    for (const struct dirent64 *entry; (entry = folder_next(&open_files));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (number != open_files.file)
            sys_close(number);
    }
    folder_close(&open_files);
}

bool own_thread_leave_descriptor_table(void)
{
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_AFTER_UNSHARING) != 0) {
        if (unshare(CLONE_FILES) != 0)
            return false;
        close_copies();
    }
    /* Whatever some library prints on this thread must not land in a file of ours. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        sys_open("/", O_PATH);
    return true;
}
