/* The sampler's signal is the program's as soon as that wants it. Linked with --wrap=sigaction. */
#include "libprof/sample/interrupt.h"
#include "libprof/sample/task.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/syscall.h>

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
sigaction_function real_sigaction __asm__("__real_sigaction");
sigaction_function wrapped_sigaction __asm__("__wrap_sigaction");

static int calls_left; /* of the library's, until the program installs its handler */

static void programs_handler(int signal)
{
    (void)signal;
}

int wrapped_sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
    int result = real_sigaction(signal, action, before);
    if (--calls_left == 0)
        real_sigaction(SIGURG, &(struct sigaction){.sa_handler = programs_handler}, NULL);
    return result;
}

static void a_handler_stays_whenever_the_program_installs_it(void **state)
{
    (void)state;
    for (int calls = 1; calls_left <= 0; calls++) {
        struct sigaction action = {.sa_handler = SIG_DFL};
        real_sigaction(SIGURG, &action, NULL);
        calls_left = calls;
        interrupt_claim_signal();
        interrupt_discard_pending();
        interrupt_release_signal();
        real_sigaction(SIGURG, NULL, &action);
        assert_true(action.sa_handler == (calls_left > 0 ? SIG_DFL : programs_handler));
    }
}

static bool io_uring_changes_mask(uint64_t flags, const void *argument)
{
    return task_call_changes_mask(&(struct task_call){
        TASK_BLOCKED, SYS_io_uring_enter, .arguments = {[3] = flags, [4] = (uintptr_t)argument}});
}

static void io_uring_may_wait_with_a_mask_or_with_only_a_timeout(void **state)
{
    (void)state;
    const uint64_t waits = 1, extended = 8;
    sigset_t mask = {0};
    if (!memory_read(&(char){0}, (uintptr_t)&mask, 1))
        skip(); /* as under an emulator */
    assert_false(io_uring_changes_mask(waits, NULL));
    assert_true(io_uring_changes_mask(waits, &mask));
    assert_false(io_uring_changes_mask(waits | extended, (sigset_t *[]){NULL}));
    assert_true(io_uring_changes_mask(waits | extended, (sigset_t *[]){&mask}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handler_stays_whenever_the_program_installs_it),
        cmocka_unit_test(io_uring_may_wait_with_a_mask_or_with_only_a_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
