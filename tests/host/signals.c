/* Programs that take signals. */
#include "tests/host/compute.h"
#include "tests/host/scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/time.h>

static volatile sig_atomic_t handled, handled_elsewhere;

static void note_thread(int signal)
{
    (void)signal;
    handled++;
    handled_elsewhere += gettid() != getpid();
}

/* A thread of the library's that took one of these would end the process, or run the handler. */
SCENARIO(blocks_signals_late)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGUSR1, SIGPIPE, SIGALRM, SIGTERM};
    sigset_t blocked;
    start_profiling();
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&blocked, signals[i]);
    int queue = signalfd(-1, &blocked, 0);
    sigaddset(&blocked, SIGUSR2);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = note_thread}, NULL);
    CHECK(pthread_sigmask(SIG_BLOCK, &blocked, NULL) == 0);

    kill(getpid(), SIGUSR2);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        kill(getpid(), signals[i]);
    await_tick();
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct signalfd_siginfo taken;
        CHECK(read(queue, &taken, sizeof taken) == sizeof taken);
        CHECK((int)taken.ssi_signo == signals[i]);
    }
    CHECK(handled == 0);
    pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);
    nap_ms(1);
    CHECK(handled == 1 && handled_elsewhere == 0);
}

static void storm(void (*handler)(int), long period_us)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL);
}

/* Each new name takes a new context, and so new memory. */
static void enter_scopes(int signal)
{
    char name[] = {'/', 'N', '/', (char)('a' + handled % 26), (char)('a' + handled / 26 % 26), 0};
    (void)signal;
    PROF_SCOPE("/Handler");
    prof_begin(prof_lookup(name));
    prof_end();
    handled++;
}

SCENARIO(has_scopes_in_a_handler)
{
    start_profiling();
    long calls = 0;
    for (storm(enter_scopes, 200); handled < 2000; calls += 10) {
        work(10);
        prof_frame();
    }
    storm(SIG_IGN, 0);
    CHECK(prof_depth() == 0);
    PROF_GAUGE("/Calls", calls);
    PROF_GAUGE("/Handled", handled);
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
    PROF_BEGIN("/Handler");
    siglongjmp(escape, signal);
}

SCENARIO(jumps_out_of_a_handler)
{
    start_profiling();
    for (handled = 0; handled < 1000; handled++) {
        if (!sigsetjmp(escape, true)) {
            sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_out}, NULL);
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL);
            for (;;) {
                PROF_SCOPE("/Interrupted");
                prof_frame();
            }
        }
        prof_unwind(0);
        CHECK(prof_depth() == 0);
        work(1);
    }
    await_tick();
}

/* As the library's own handler does, in which a thread may lose its core. */
SCENARIO(blocks_signals_only_while_it_rests)
{
    sigset_t all, before;
    sigfillset(&all);
    start_sampling();
    PROF_SCOPE("/Busy");
    for (int round = 0; round < 2; round++) {
        await_timer();
        COMPUTE_US(100000);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        for (int i = 0; i < 6; i++)
            nap_ms(50);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
}
