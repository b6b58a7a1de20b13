/* Programs that care about the state of their thread and process. */
#include "tests/host/scenario.h"

#include <dirent.h>
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <sched.h>

static void (*check_state)(void);

#define CHECKED(call)  \
    do {               \
        call;          \
        check_state(); \
    } while (0)

static void *use_everything(void *unused)
{
    CHECKED(work(100));
    CHECKED(prof_frame());
    CHECKED(prof_tag("map", "desert"));
    CHECKED(PROF_GAUGE("/Half", 0.5));
    CHECKED(PROF_GAUGE("/Nothing", NAN));
    CHECKED(prof_begin_idle(prof_lookup("/Idle")));
    CHECKED(prof_unwind(0));
    CHECKED(prof_enable(false));
    CHECKED(prof_enable(true));
    for (int frame = 0; frame < 300; frame++) {
        nap_ms(frame == 250 ? 50 : 0);
        CHECKED(prof_frame());
    }
    CHECKED(prof_report(stdout));
    int error = errno;
    await_tick();
    errno = error;
    CHECKED(prof_shutdown());
    return unused;
}

static void check_errno(void)
{
    CHECK(errno == EDOM);
}

SCENARIO(reads_errno)
{
    check_state = check_errno;
    errno = EDOM;
    use_everything(NULL);
}

static void check_floating_point(void)
{
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0 && fegetround() == FE_UPWARD);
}

SCENARIO(traps_on_floating_point)
{
    check_state = check_floating_point;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT); /* where the processor can */
    use_everything(NULL);
}

static void check_decimal_comma(void)
{
    CHECK(strcmp(localeconv()->decimal_point, ",") == 0);
}

SCENARIO(speaks_german)
{
    check_state = check_decimal_comma;
    CHECK(setlocale(LC_NUMERIC, "de_DE"));
    use_everything(NULL);
}

static void check_nothing(void)
{
}

SCENARIO(has_a_small_stack)
{
    check_state = check_nothing;
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN * 2);
    CHECK(pthread_create(&thread, &small, use_everything, NULL) == 0);
    pthread_join(thread, NULL);
}

SCENARIO(changes_folder)
{
    work(100);
    CHECK(chdir("/") == 0);
    await_tick();
    await_tick();
}

/* Not from the build tree, whose path may be too long for a socket. */
SCENARIO(starts_by_the_socket)
{
    CHECK(chdir("dir") == 0);
    changes_folder();
}

SCENARIO(pins_its_thread)
{
    cpu_set_t all, one = {0}, theirs;
    CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
    skip_if(CPU_COUNT(&all) == 1, "there is one core");
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    start_profiling();
    await_line(getenv("PROF_OUTPUT"));

    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        if (tid && sched_getaffinity(tid, sizeof theirs, &theirs) == 0)
            CHECK(CPU_EQUAL(&theirs, tid == getpid() ? &one : &all));
    }
    closedir(tasks);
}

SCENARIO(starts_paused)
{
    long threads = status_of("Threads");
    work(100);
    prof_frame();
    CHECK(status_of("Threads") == threads);
    prof_enable(true);
    work(7);
    await_tick();
}

SCENARIO(shuts_down_at_once)
{
    work(100);
}

SCENARIO(works_for_a_while)
{
    work_over_two_ticks();
}

SCENARIO(works_until_told)
{
    work(100);
    CHECK(getchar() == '\n');
}

SCENARIO(works_until_warned)
{
    work(100);
    for (uint64_t deadline = now_ms() + PATIENCE_MS; lseek(STDERR_FILENO, 0, SEEK_END) == 0;
         nap_ms(10))
        CHECK(now_ms() < deadline);
}

SCENARIO(is_named_libprof)
{
    CHECK(pthread_setname_np(pthread_self(), "libprof") == 0);
    work(100);
}

SCENARIO(sets_a_title)
{
    memset(program_invocation_name, '-', strlen(program_invocation_name));
    work(100);
}

static void *stay(void *unused)
{
    pause();
    return unused;
}

static void *work_once(void *unused)
{
    work(1);
    return unused;
}

SCENARIO(has_had_two_threads)
{
    work(1);
    on_threads(1, work_once);
    start_profiling();
}

SCENARIO(has_one_thread_then_two)
{
    work(1);
    await_line("output.jsonl");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, stay, NULL) == 0);
}
