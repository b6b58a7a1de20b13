/* The ways in which a program can begin and end. What each prints must come out. */
#include "tests/host/scenario.h"

#include <signal.h>

static void say_goodbye(void)
{
    printf("goodbye\n");
}

static void get_going(void)
{
    start_profiling();
    work(100);
    atexit(say_goodbye);
}

SCENARIO(runs_for_20_ms)
{
    work(100);
    nap_ms(20);
    say_goodbye();
    exit(0);
}

SCENARIO(exits_quickly)
{
    get_going();
    say_goodbye();
    fflush(stdout);
    quick_exit(0);
}

static void *call_exit(void *unused)
{
    (void)unused;
    PROF_SCOPE("/Leaving");
    exit(0);
}

SCENARIO(exits_on_another_thread)
{
    get_going();
    on_threads(1, call_exit);
}

static void exit_in_handler(int signal)
{
    (void)signal;
    call_exit(NULL);
}

SCENARIO(exits_in_a_handler)
{
    get_going();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = exit_in_handler}, NULL);
    ualarm(1000, 0);
    for (;;) {
        PROF_SCOPE("/Busy");
    }
}

static void *stay_busy(void *unused)
{
    for (;;) {
        PROF_SCOPE("/Busy");
        prof_frame();
        usleep(10);
    }
    return unused;
}

SCENARIO(exits_while_threads_run)
{
    pthread_t thread;
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&thread, NULL, stay_busy, NULL) == 0 && pthread_detach(thread) == 0);
    get_going();
    exit(0);
}

static void *outlive_main(void *unused)
{
    get_going();
    await_tick();
    return unused;
}

SCENARIO(ends_with_its_last_thread)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static void use_much_stack(void)
{
    volatile char buffer[MB];
    for (size_t i = sizeof buffer; i; i -= 1000)
        buffer[i - 1] = 0;
}

SCENARIO(ends_with_a_deep_exit_handler)
{
    atexit(use_much_stack);
    ends_with_its_last_thread();
}

SCENARIO(ends_with_its_last_thread_in_a_jail)
{
    on_threads(1, outlive_main);
    /* This loads the unwinder, while that can still be found. */
    on_threads(1, (void *(*)(void *))(void (*)(void))pthread_exit);
    skip_if(chroot(".") != 0, "it needs root");
    pthread_exit(NULL);
}

SCENARIO(goes_on_after_shutdown)
{
    get_going();
    PROF_SCOPE("/Outer");
    prof_shutdown();
    prof_shutdown();
    prof_enable(true);
    on_threads(1, call_exit);
}

/* The C library gives constructors the arguments of main. */
static bool early_and_late;

__attribute__((constructor(102))) static void before_main(int argc, char **argv)
{
    early_and_late = argc == 2 && strcmp(argv[1], "has_scopes_around_main") == 0;
    work(early_and_late ? 97 : 0);
}

__attribute__((destructor(102))) static void after_main(void)
{
    work(early_and_late);
}

static void work_at_exit(void)
{
    work(2);
    say_goodbye();
}

SCENARIO(has_scopes_around_main)
{
    await_tick();
    atexit(work_at_exit);
    exit(0);
}
