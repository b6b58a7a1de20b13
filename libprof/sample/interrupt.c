/* Samples running threads, by a timer on each one's CPU clock. */
#include "libprof/sample/interrupt.h"

#include "libprof/base/guard.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"

#include <errno.h>
#include <sys/utsname.h>

enum {
    SLOTS = 96,
    DELIVERY_NS = 3000, /* what the kernel takes for a signal, roughly */
};

enum slot_state {
    SLOT_FREE,
    SLOT_TAKEN, /* by COMPARE_SWAP */
    SLOT_READY, /* released after its contents */
};

static struct shared {
    enum slot_state states[SLOTS];
    struct interruption *slots; /* never unmapped, as a handler may be late */
    uint64_t handler_ticks;
} shared;

static struct claim {
    int signal;
    struct sigaction before;
} claim;

/* A timer's value is its period, with this beside it. */
#define OURS (0x70726f66ULL << 32)

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    uint64_t value = (uintptr_t)info->si_value.sival_ptr;
    struct interruption *slots = LOAD_ACQUIRE(shared.slots);
    if (info->si_code != SI_TIMER || value >> 32 != OURS >> 32 || !slots || clock_is_paused())
        return;
    int error = errno;
    uint64_t start = clock_ticks();
    /* The kernel puts the thread's signal stack back as this says. */
    stack_t *stack = &((ucontext_t *)context)->uc_stack;
    if (!stack->ss_size)
        signal_stack_take(stack);

    for (size_t i = 0; i < SLOTS; i++) {
        if (LOAD(shared.states[i]) != SLOT_FREE ||
            !COMPARE_SWAP(shared.states[i], &(enum slot_state){SLOT_FREE}, SLOT_TAKEN))
            continue;
        slots[i].tid = (uint32_t)syscall(SYS_gettid);
        slots[i].place = sample_place_of(thread_self);
        slots[i].time = clock_profile_time();
        slots[i].weight_ns = (uint32_t)value * (1 + (uint64_t)info->si_overrun);
        snapshot_of_signal(&slots[i].snapshot, context,
                           thread_find_stack_top(snapshot_stack_pointer(context)));
        STORE_RELEASE(shared.states[i], SLOT_READY);
        break;
    }
    ATOMIC_ADD(shared.handler_ticks, saturating_sub(clock_ticks(), start) +
                                         DELIVERY_NS * clock_facts.ticks_per_ms / NS_PER_MS);
    errno = error;
}

static bool is_ours(int signal)
{
    struct sigaction now;
    return signal && sigaction(signal, NULL, &now) == 0 && now.sa_sigaction == on_signal;
}

static bool is_ignored(const struct sigaction *action)
{
    return action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN;
}

/* The program may have installed a handler since we looked. That is put back, and this fails. */
static bool set_action(int signal, const struct sigaction *action)
{
    struct sigaction found;
    if (sigaction(signal, action, &found) != 0)
        return false;
    if (is_ignored(&found) || found.sa_sigaction == on_signal)
        return true;
    sigaction(signal, &found, NULL);
    return false;
}

static bool install_handler(int signal)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    guard_fill_mask(&action.sa_mask);
    return set_action(signal, &action);
}

/* With a handler, a terminal's SIGWINCH would cut the program's sleeps short. */
static bool is_unused(int signal)
{
    int terminal = signal == SIGWINCH ? sys_open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK) : -1;
    if (terminal >= 0)
        sys_close(terminal);
    return terminal < 0 && sigaction(signal, NULL, &claim.before) == 0 && is_ignored(&claim.before);
}

int interrupt_claim_signal(void)
{
    if (is_ours(claim.signal))
        return claim.signal;
    if (!shared.slots)
        STORE_RELEASE(shared.slots, memory_map(SLOTS * sizeof *shared.slots));
    claim.signal = !shared.slots         ? 0
                   : is_unused(SIGURG)   ? SIGURG
                   : is_unused(SIGWINCH) ? SIGWINCH
                                         : 0;
    if (claim.signal && !install_handler(claim.signal))
        claim.signal = 0;
    return claim.signal;
}

void interrupt_release_signal(void)
{
    if (is_ours(claim.signal))
        set_action(claim.signal, &claim.before);
    claim.signal = 0;
}

void interrupt_discard_pending(void)
{
    /* Ignoring a signal discards it. */
    if (is_ours(claim.signal) && set_action(claim.signal, &claim.before))
        install_handler(claim.signal);
}

/* Before Linux 5.17, on some machines, a tick inside a system call raises the signal there and
 * then. A clock of user time runs out only outside one. */
static bool signals_inside_calls(void)
{
    struct utsname kernel = {0};
    uname(&kernel);
    char *rest;
    long version = 1000 * strtol(kernel.release, &rest, 10);
    version += *rest ? strtol(rest + 1, NULL, 10) : 0;
    return version < (strcmp(kernel.machine, "x86_64") == 0 ? 5010 : 5017);
}

int interrupt_start_timer(uint32_t tid, uint64_t period_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = claim.signal,
                             .sigev_value.sival_ptr = (void *)(uintptr_t)(OURS | period_ns)};
    event._sigev_un._tid = (pid_t)tid;
    int timer;
    if (syscall(SYS_timer_create, sys_thread_clock(tid, signals_inside_calls()), &event, &timer) !=
        0)
        return -1;
    struct itimerspec times = {clock_timespec(period_ns), clock_timespec(period_ns / 2)};
    syscall(SYS_timer_settime, timer, 0, &times, NULL);
    return timer;
}

void interrupt_stop_timer(int timer)
{
    syscall(SYS_timer_delete, timer);
}

uint64_t interrupt_drain(void (*use)(const struct interruption *))
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (LOAD_ACQUIRE(shared.states[i]) == SLOT_READY) {
            use(&shared.slots[i]);
            STORE_RELEASE(shared.states[i], SLOT_FREE);
        }
    }
    return clock_ns(EXCHANGE(shared.handler_ticks, 0));
}

/* A child has no timers, and should find its signals as the program left them. */
void interrupt_after_fork(void)
{
    if (!shared.slots)
        return;
    interrupt_release_signal();
    shared = (struct shared){.slots = shared.slots};
}
