/* Programs that close, use up or give up what the library needs. */
#include "libprof/base/syscalls.h"
#include "tests/host/compute.h"
#include "tests/host/filter.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Returns the limit that there was. */
static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    CHECK(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}) == 0);
    return limit.rlim_cur;
}

static int open_own_file(void)
{
    return open("own", O_RDWR | O_CREAT | O_APPEND, 0600);
}

static void check_own_file_is_empty(void)
{
    struct stat own;
    CHECK(stat("own", &own) == 0 && own.st_size == 0);
}

SCENARIO(closes_all_descriptors)
{
    start_profiling();
    closefrom(0);
    for (int number = 0; number < 40; number++)
        CHECK(open_own_file() == number);
    work_over_two_ticks();
    prof_shutdown();
    for (int number = 0; number < 40; number++)
        CHECK(close(number) == 0);
    check_own_file_is_empty();
}

SCENARIO(has_a_file_for_stderr)
{
    CHECK(dup2(open_own_file(), STDERR_FILENO) == STDERR_FILENO);
    work(1);
    prof_shutdown();
    check_own_file_is_empty();
}

SCENARIO(counts_on_descriptor_numbers)
{
    closefrom(3);
    start_profiling();
    for (int number = 3; number < 40; number++)
        CHECK(dup(STDIN_FILENO) == number);
}

SCENARIO(fills_its_descriptor_table)
{
    set_limit(RLIMIT_NOFILE, 64);
    while (open_own_file() >= 0)
        continue;
    work_over_two_ticks();
    closefrom(3);
    check_own_file_is_empty();
}

SCENARIO(allows_few_descriptors)
{
    rlim_t usual = set_limit(RLIMIT_NOFILE, 7);
    work(100);
    nap_ms(1200);
    set_limit(RLIMIT_NOFILE, usual);
    await_tick();
}

SCENARIO(allows_no_descriptors_once_started)
{
    start_profiling();
    await_line(getenv("PROF_OUTPUT"));
    rlim_t usual = set_limit(RLIMIT_NOFILE, 0);
    work(100);
    nap_ms(1200);
    set_limit(RLIMIT_NOFILE, usual);
    await_tick();
}

SCENARIO(closes_a_pipe_and_its_locks)
{
    int ends[2], flocked = open_own_file(), locked = open("locked", O_RDWR | O_CREAT, 0600);
    struct flock whole = {.l_type = F_WRLCK};
    CHECK(pipe(ends) == 0 && flock(flocked, LOCK_EX) == 0 && fcntl(locked, F_SETLK, &whole) == 0);
    start_profiling();

    close(ends[1]);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 20000) == 1);
    close(flocked);
    CHECK(flock(open_own_file(), LOCK_EX | LOCK_NB) == 0);
    prof_shutdown();
    CHECK(fcntl(locked, F_OFD_GETLK, &whole) == 0 && whole.l_type == F_WRLCK);
}

static void become_nobody(void)
{
    skip_if(setgid(NOBODY) != 0 || setuid(NOBODY) != 0, "it needs root");
}

SCENARIO(drops_privileges)
{
    start_profiling();
    await_line(getenv("PROF_OUTPUT"));
    become_nobody();
    work(100);
    nap_ms(600);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void forbid_threads(void)
{
    pthread_t thread;
    set_limit(RLIMIT_NPROC, 0);
    skip_if(pthread_create(&thread, NULL, do_nothing, NULL) == 0, "RLIMIT_NPROC does not bind");
}

SCENARIO(allows_no_threads)
{
    if (geteuid() == 0)
        become_nobody();
    forbid_threads();
    work(100);
    prof_frame();
    prof_report(stdout);
}

/* A viewer is served without a further thread. */
SCENARIO(allows_no_threads_once_started)
{
    if (geteuid() == 0) {
        skip_if(chown("dir", NOBODY, NOBODY) != 0, "there is no other user");
        CHECK(!is_watched() || chmod("dir/watcher.sock", 0777) == 0);
        become_nobody();
    }
    if (is_watched())
        setenv("HEARD", "heard", true); /* the folders above may be closed to that user */
    work(1);
    forbid_threads();
    await_tick();
}

SCENARIO(allows_small_files)
{
    set_limit(RLIMIT_FSIZE, 300);
    work_over_two_ticks();
}

SCENARIO(allows_no_memory)
{
    set_limit(RLIMIT_AS, 0);
    errno = 0;
    work(100);
    prof_frame();
    prof_tag("key", "value");
    prof_begin(prof_lookup("name"));
    prof_end();
    CHECK(errno == 0);
    prof_report(stdout);
}

/* It lasts until PROF_CONNECT has been dialled again. */
SCENARIO(uses_up_all_memory)
{
    CHECK(chdir("dir") == 0);
    start_profiling();
    rlim_t usual = set_limit(RLIMIT_AS, (rlim_t)status_of("VmSize"));
    void **hoard = NULL;
    uint64_t until = now_ms() + 16000;
    for (; now_ms() < until; nap_ms(10)) {
        for (size_t size = 4096; size >= sizeof *hoard; size /= 2)
            for (void **more; (more = malloc(size)); hoard = more)
                *more = hoard;
        work(1);
    }
    set_limit(RLIMIT_AS, usual);
    await_tick();
}

SCENARIO(is_refused_what_scopes_call)
{
    work(1);
    refuse(SYS_getrusage);
    refuse(SYS_prctl);
    for (int i = 0; i < 30; i++) {
        errno = EDOM;
        prof_frame();
        {
            PROF_REQUEST("/Get");
            COMPUTE_US(2000);
        }
        CHECK(errno == EDOM);
    }
}

SCENARIO(is_refused_close_range)
{
    refuse(SYS_close_range);
    closes_all_descriptors();
}

SCENARIO(closes_a_pipe_without_close_range)
{
    refuse(SYS_close_range);
    closes_a_pipe_and_its_locks();
}

SCENARIO(is_refused_unshare_too)
{
    refuse(SYS_close_range);
    refuse(SYS_unshare);
    work(100);
    nap_ms(700);
    CHECK(access("output.jsonl", F_OK) != 0);
}

static pthread_barrier_t measured;

static void *work_when_measured(void *unused)
{
    pthread_barrier_wait(&measured);
    work(1);
    pthread_barrier_wait(&measured);
    pthread_barrier_wait(&measured);
    return unused;
}

SCENARIO(counts_its_address_space)
{
    pthread_t threads[100];
    pthread_barrier_init(&measured, NULL, 101);
    for (int i = 0; i < 100; i++)
        CHECK(pthread_create(&threads[i], NULL, work_when_measured, NULL) == 0);
    long at_first = status_of("VmSize");
    work_over_two_ticks();
    long started = status_of("VmSize");
    CHECK(started - at_first < 2L * MB);

    pthread_barrier_wait(&measured);
    pthread_barrier_wait(&measured);
    work_over_two_ticks();
    CHECK(status_of("VmSize") - started < 100 * 50000L);
}

SCENARIO(locks_its_memory)
{
    skip_if(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) != 0, "its limit is low");
    if (geteuid() == 0)
        become_nobody();
    start_profiling();
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    work_over_two_ticks();
    void *volatile block = malloc(2 << 20);
    CHECK(block);
    free(block);
}
