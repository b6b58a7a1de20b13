/* Programs that sampling could kill: by a call that their sandbox forbids, or by a signal for which
 * their stack has no room. */
#include "tests/host/compute.h"
#include "tests/host/filter.h"

#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

NAMED static void crunch(void)
{
    COMPUTE_US(200000);
}

static void refuse_children(int signal)
{
    CHECK(signal != SIGCHLD);
}

SCENARIO(runs_in_a_sandbox)
{
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = refuse_children}, NULL);
    start_profiling();
    await_output("\"sampling", true);
    PROF_SCOPE("/Busy");
    crunch();
    CHECK(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
}

/* As systemd and Docker do. */
static void launch_under(unsigned call, unsigned action)
{
    filter_call(call, action);
    execl("/proc/self/exe", "host", "runs_in_a_sandbox", NULL);
    CHECK(false);
}

SCENARIO(is_launched_to_die_of_reading)
{
    launch_under(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
}

SCENARIO(is_launched_to_trap_on_timers)
{
    launch_under(SYS_timer_delete, SECCOMP_RET_TRAP);
}

SCENARIO(is_launched_without_timers)
{
    launch_under(SYS_timer_create, SECCOMP_RET_ERRNO | EPERM);
}

SCENARIO(is_launched_in_a_container)
{
    refuse(SYS_mount);
    launch_under(SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS);
}

static void crunch_then_forbid_reading(void)
{
    crunch();
    filter_call(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
    crunch();
    __asm__ volatile(""); /* so that the call is no jump */
}

SCENARIO(adds_a_filter_on_a_fiber)
{
    static char stack[64 << 10];
    ucontext_t own, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, sizeof stack};
    fiber.uc_link = &own;
    makecontext(&fiber, crunch_then_forbid_reading, 0);
    start_sampling();
    PROF_SCOPE("/Fiber");
    swapcontext(&own, &fiber);
}

SCENARIO(adds_a_filter_on_a_fiber_in_a_container)
{
    skip_if(prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN, 0, 0, 0) != 0, "it is not root");
    refuse(SYS_mount);
    skip_if(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0), "it cannot add a filter as Docker does");
    execl("/proc/self/exe", "host", "adds_a_filter_on_a_fiber", NULL);
    CHECK(false);
}

static void kill_all_threads_for(unsigned one, unsigned other)
{
    add_filter(one, other, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, SECCOMP_FILTER_FLAG_TSYNC);
}

/* Pausing keeps the sampler from starting, as if nobody had asked yet. */
SCENARIO(forbids_new_threads_before_it_is_sampled)
{
    start_profiling();
    prof_enable(false);
    while (status_of("Threads") > 3)
        nap_ms(10);
    kill_all_threads_for(SYS_clone, SYS_clone3);
    prof_enable(true);
    await_output("seccomp", true);
}

SCENARIO(enters_a_sandbox_while_sampled)
{
    start_sampling();
    crunch();
    kill_all_threads_for(SYS_process_vm_readv, SYS_timer_delete);
    crunch();
    await_output("seccomp", true);
}

/* The kernel lists them in a thread's status, before its filters and its blocked signals. */
SCENARIO(enters_a_sandbox_with_many_groups)
{
    static gid_t groups[3000];
    for (gid_t i = 0; i < sizeof groups / sizeof *groups; i++)
        groups[i] = 1000000000 + i;
    skip_if(setgroups(sizeof groups / sizeof *groups, groups) != 0, "it needs root");
    enters_a_sandbox_while_sampled();
}

static void *compute_in_strict_sandbox(void *unused)
{
    await_timer();
    crunch();
    add_filter(SYS_rt_sigreturn, SYS_clock_gettime, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, 0);
    for (;;)
        crunch();
    return unused;
}

SCENARIO(has_a_thread_that_may_only_compute)
{
    start_sampling();
    pthread_create(&(pthread_t){0}, NULL, compute_in_strict_sandbox, NULL);
    await_output("(cannot be interrupted)", true);
}

SCENARIO(forbids_signal_stacks_before_it_is_sampled)
{
    start_profiling();
    filter_call(SYS_sigaltstack, SECCOMP_RET_KILL_PROCESS);
    ask_for_samples("watcher", true);
    await_output("\"sampling\":true", true);
    for (int i = 0; i < 100; i++) {
        PROF_SCOPE("/Busy");
        COMPUTE_US(2000);
    }
}

static bool has_been_noticed;

static void *compute_with_little_room(void *unused)
{
    static char room[6 << 10];
    stack_t before;
    CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, &before) == 0);
    while (!__atomic_load_n(&has_been_noticed, __ATOMIC_RELAXED))
        crunch();
    CHECK(sigaltstack(&before, NULL) == 0); /* a sanitizer unmaps the one that it finds */
    return unused;
}

SCENARIO(has_a_small_signal_stack_and_no_scope)
{
    start_sampling();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, compute_with_little_room, NULL) == 0);
    await_output("signal stack", true);
    __atomic_store_n(&has_been_noticed, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
}

static void expect_no_room_taken(void)
{
    long before = status_of("VmSize");
    start_profiling();
    await_output("\"sampling", true);
    CHECK(status_of("VmSize") - before < 30 * MB);
}

SCENARIO(limits_its_address_space)
{
    rlim_t bytes = (rlim_t)status_of("VmSize") + 1000UL * MB;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
    expect_no_room_taken();
}

SCENARIO(locks_its_future_memory)
{
    skip_if(mlockall(MCL_FUTURE) != 0, "it may not lock memory");
    expect_no_room_taken();
}

SCENARIO(locks_only_a_secret)
{
    static char secret[32];
    skip_if(mlock(secret, sizeof secret) != 0, "it may not lock memory");
    start_sampling();
}
