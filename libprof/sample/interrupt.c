/* Samples running threads, by a timer on each one's CPU clock. */
#include "libprof/sample/interrupt.h"

#include "libprof/base/guard.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"
#include "libprof/sample/perf_timer.h"
#include "libprof/sample/sandbox.h"
#include "libprof/sample/task.h"

#include <errno.h>

enum {
    SLOTS = 96,
    DELIVERY_NS = 3000, /* what the kernel takes for a signal, roughly */
};

enum slot_state {
    SLOT_FREE,
    SLOT_TAKEN, /* by COMPARE_SWAP */
    SLOT_READY, /* released after its contents */
};

/* A signal may outlast its timer. So `id` is a sequence lock: the kernel counts its ids up. */
struct interrupt_timer {
    int id; /* the kernel's plus 1, released after the target; 0 if this is free */
    struct interrupt_target target;
    int perf_file; /* plus 1; or 0 */
};

static struct shared {
    struct interrupt_timer timers[SIGNAL_STACKS];
    uint16_t timer_of_file[PERF_FILES]; /* its index plus 1, released; or 0 */
    enum slot_state states[SLOTS];
    struct interruption *slots; /* never unmapped, as a handler may be late */
    uint64_t handler_ticks;
} shared;

static struct claim {
    int signal;
    struct sigaction before;
} claim;

/* A timer's value is its index, with this beside it. */
#define OURS (0x70726f66ULL << 32)

static uint64_t timer_index(const siginfo_t *info)
{
    if (info->si_code == POLL_IN && (unsigned)info->si_fd < PERF_FILES)
        return LOAD_ACQUIRE(shared.timer_of_file[info->si_fd]) - 1ULL;
    return info->si_code == SI_TIMER ? (uintptr_t)info->si_value.sival_ptr - OURS : UINT64_MAX;
}

static bool find_target(const siginfo_t *info, struct interrupt_target *target)
{
    uint64_t index = timer_index(info);
    if (index >= COUNT_OF(shared.timers))
        return false;
    const struct interrupt_timer *timer = &shared.timers[index];
    int id = LOAD_ACQUIRE(timer->id);
    *target = timer->target;
    FENCE_LOADS(); /* pairs with the fence in interrupt_stop_timer */
    return id && LOAD(timer->id) == id && (info->si_code != SI_TIMER || id == info->si_timerid + 1);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    struct interrupt_target target;
    bool by_perf = info->si_code != SI_TIMER;
    if (!find_target(info, &target) || clock_is_paused())
        return;
    int error = errno;
    uint64_t start = clock_ticks();
    /* The kernel puts the thread's signal stack back as this says. */
    stack_t *stack = &((ucontext_t *)context)->uc_stack;
    signal_stack_note(stack->ss_size);
    if (!stack->ss_size)
        *stack = target.signal_stack;

    for (size_t i = 0; i < SLOTS; i++) {
        if (LOAD(shared.states[i]) != SLOT_FREE ||
            !COMPARE_SWAP(shared.states[i], &(enum slot_state){SLOT_FREE}, SLOT_TAKEN))
            continue;
        struct interruption *slot = &shared.slots[i];
        slot->tid = target.tid;
        slot->scope = sample_scope_of(thread_self);
        slot->time = clock_profile_time();
        slot->weight_ns = target.period_ns * (1 + (by_perf ? 0 : (uint64_t)info->si_overrun));
        slot->by_perf = by_perf;
        snapshot_of_signal(&slot->snapshot, context, target.stack);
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
        shared.slots = memory_map(SLOTS * sizeof *shared.slots);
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
    return task_kernel_version() < (HAS_X86_CODE ? 5010 : 5017);
}

struct interrupt_timer *interrupt_start_timer(const struct interrupt_target *target)
{
    size_t index = 0;
    while (index < COUNT_OF(shared.timers) && shared.timers[index].id)
        index++;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = claim.signal,
                             .sigev_value.sival_ptr = (void *)(uintptr_t)(OURS + index)};
    event._sigev_un._tid = (pid_t)target->tid;
    /* On the exact clock, a tick would weigh as much as all the work since the last that found the
     * thread running. That favours the same part of each frame, where frames are short. */
    clockid_t clock = sys_thread_clock(target->tid, signals_inside_calls() ? THREAD_CLOCK_USER_TICKS
                                                                           : THREAD_CLOCK_TICKS);
    int id;
    if (index == COUNT_OF(shared.timers) || sandbox_has_appeared() ||
        syscall(SYS_timer_create, clock, &event, &id) != 0)
        return NULL;
    struct interrupt_timer *timer = &shared.timers[index];
    timer->target = *target;
    /* Every nth tick would be the same one of each frame that has n. */
    timer->target.period_ns += target->period_ns / 31;
    STORE_RELEASE(timer->id, id + 1);
    struct itimerspec times = {clock_timespec(timer->target.period_ns),
                               clock_timespec(target->period_ns / 2)};
    syscall(SYS_timer_settime, id, 0, &times, NULL);
    return timer;
}

bool interrupt_add_perf_timer(struct interrupt_timer *timer)
{
    int file = perf_timer_start(timer->target.tid, claim.signal, timer->target.period_ns);
    if (file < 0)
        return false;
    timer->perf_file = file + 1;
    STORE_RELEASE(shared.timer_of_file[file], (uint16_t)(timer - shared.timers + 1));
    return true;
}

static void stop_perf_timer(struct interrupt_timer *timer)
{
    if (!timer->perf_file)
        return;
    STORE(shared.timer_of_file[timer->perf_file - 1], 0);
    sys_close(timer->perf_file - 1);
    timer->perf_file = 0;
}

void interrupt_stop_timer(struct interrupt_timer *timer)
{
    stop_perf_timer(timer);
    if (timer->id && !sandbox_has_appeared())
        syscall(SYS_timer_delete, timer->id - 1);
    STORE(timer->id, 0);
    FENCE_STORES(); /* pairs with the fence in find_target */
}

void interrupt_abandon(void)
{
    for (size_t i = 0; i < COUNT_OF(shared.timers); i++)
        STORE(shared.timers[i].id, 0);
    claim.signal = 0;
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
