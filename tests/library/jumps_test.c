/* A signal handler may jump out of the library at any instruction. The processor traps after each
 * one here, and a child jumps out there, and then goes on as a program would. */
#include "libprof/measure/request.h"
#include "tests/library/fake_machine.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined __x86_64__ && !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
#include <x86intrin.h>

enum {
    TRAP_FLAG = 0x100,
    ROUNDS = 20,
};

extern char etext;

static sigjmp_buf escape;
static bool stepping;
static bool visited[1 << 18]; /* by address, in this round or an earlier one like it */
static unsigned jumps;

static void jump_out_in_a_child(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    const ucontext_t *interrupted = context;
    size_t at = (size_t)interrupted->uc_mcontext.gregs[REG_RIP];
    bool guarded = sigismember(&interrupted->uc_sigmask, SIGALRM), in_libc = at > (size_t)&etext;
    if (guarded || in_libc || visited[at % sizeof visited])
        return;
    visited[at % sizeof visited] = true;
    jumps++;
    pid_t child = (pid_t)syscall(SYS_fork); /* with no handlers, so it is the same run */
    if (!child)
        siglongjmp(escape, true);
    int status;
    if (waitpid(child, &status, 0) != child || status)
        fail_msg("status %#x after a jump from prof_end%+td", status,
                 (ptrdiff_t)(at - (size_t)prof_end));
}

static __attribute__((noinline)) void trap(bool on)
{
    __writeeflags(on ? __readeflags() | TRAP_FLAG : __readeflags() & ~(uint64_t)TRAP_FLAG);
}

#define STEP(call)      \
    do {                \
        trap(stepping); \
        call;           \
        trap(false);    \
    } while (0)

static void run_frame(uint64_t ns)
{
    machine_work(ns);
    STEP(prof_begin_idle(prof_lookup("/Sleep")));
    machine_sleep(10 * MS);
    STEP(prof_end());
    STEP(prof_frame());
}

static void run_call(uint64_t ns)
{
    prof_scope *scope = prof_lookup("/Work");
    STEP(prof_begin(scope));
    machine_work(ns);
    STEP(prof_end());
}

static void run_request(uint64_t ns)
{
    static const char fiber;
    prof_scope *request = prof_lookup("/Get"), *inner = prof_lookup("Query");
    STEP(prof_fiber_enter(&fiber));
    STEP(prof_begin_request(request));
    STEP(prof_tag("tenant", ns < MS ? "a" : "b"));
    STEP(prof_note("a note"));
    prof_begin(inner);
    machine_work(ns);
    STEP(prof_fiber_leave());
    machine_work(US);
    STEP(prof_fiber_enter(&fiber));
    prof_end();
    STEP(prof_end());
    prof_fiber_leave();
}

/* The first call, one that needs a wider histogram, enough of a new length to move the tally, and
 * a slow one. */
static void run_rounds(void (*run)(uint64_t ns), bool stepped)
{
    for (int round = 0; round < ROUNDS; round++) {
        stepping = stepped;
        if (stepped && round == 1)
            memset(visited, false, sizeof visited);
        run(round == ROUNDS - 1 ? 900 * MS : round ? 2 * US : 300 * US);
    }
}

static void go_on(void (*run)(uint64_t ns), const char *path)
{
    machine_work(900 * MS); /* so that what was open is slow, and is reported */
    prof_unwind(0);
    prof_fiber_leave();
    prof_unwind(0);
    run_rounds(run, false);
    prof_begin(prof_lookup("/After"));
    machine_work(7 * MS);
    prof_end();
    assert_int_equal(prof_depth(), 0);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
    assert_int_equal(cancel_state, PTHREAD_CANCEL_ENABLE);
    const struct figures *figures = machine_publish();
    assert_near(machine_row(figures, "/After")->in[SPAN_RUN].total_ms, 7, 1e-6);
    assert_in_range(machine_row(figures, path)->in[SPAN_RUN].count, ROUNDS, 2 * ROUNDS + 1);
}

/* A request gets a block that is not zeroed. */
static void spoil_the_pool(void)
{
    uint64_t *words = pool_take(NULL, sizeof(struct request));
    for (size_t i = 0; i < sizeof(struct request) / sizeof *words; i++)
        words[i] = (1000 - i) << 40;
    pool_give(NULL, words, sizeof(struct request));
}

static void jump_out_everywhere(void (*run)(uint64_t ns), const char *path)
{
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = jump_out_in_a_child, .sa_flags = SA_SIGINFO},
              NULL);
    if (sigsetjmp(escape, true)) {
        go_on(run, path);
        _exit(0);
    }
    machine_work(US);
    run_rounds(run, true);
    assert_true(jumps > 500);
}

MACHINE_TEST(a_jump_out_of_a_scope_does_no_harm)
{
    jump_out_everywhere(run_call, "/Work");
}

MACHINE_TEST(a_jump_out_of_a_frame_mark_does_no_harm)
{
    jump_out_everywhere(run_frame, "/Sleep");
}

MACHINE_TEST(a_jump_out_of_a_request_or_a_switch_does_no_harm)
{
    spoil_the_pool();
    jump_out_everywhere(run_request, "/Get");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_out_of_a_scope_does_no_harm),
        cmocka_unit_test(a_jump_out_of_a_frame_mark_does_no_harm),
        cmocka_unit_test(a_jump_out_of_a_request_or_a_switch_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
/* Only x86 lets a program trap its own steps, and a sanitizer's code cannot be jumped out of. */
int main(void)
{
    return 77;
}
#endif
