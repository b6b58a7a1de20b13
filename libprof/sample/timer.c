/* A signal that a thread blocks could reach the program through sigwait, and one that finds no room
 * on the stack would kill it. So a thread has a timer only while neither can happen. */
#include "libprof/sample/timer.h"

#include "libprof/base/loss.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"
#include "libprof/sample/sandbox.h"

enum {
    BUSY_READINGS = 2, /* before a running thread's mask is believed */
    STATUS_MS = 200,
    STACK_WAIT_MS = 30,
    YOUNG_MS = 50, /* a new thread blocks every signal for a moment */
};

static bool is_young(const struct thread_timer *timer, const struct round *round)
{
    return round->now_ns - timer->first_seen_ns <= YOUNG_MS * NS_PER_MS;
}

bool thread_timer_is_refused(const struct thread_timer *timer, const struct round *round)
{
    return timer->refused && !is_young(timer, round);
}

void thread_timer_stop(struct thread_timer *timer)
{
    if (timer->running)
        interrupt_stop_timer(timer->running);
    timer->running = NULL;
    timer->perf = timer->perf == PERF_RUNNING ? PERF_OFF : timer->perf;
}

void thread_timer_add_perf(struct thread_timer *timer)
{
    if (timer->perf == PERF_OFF)
        timer->perf = interrupt_add_perf_timer(timer->running) ? PERF_RUNNING : PERF_REFUSED;
}

static bool status_is_due(const struct thread_timer *timer, const struct round *round)
{
    if (round->now_ns - timer->status_ns >= STATUS_MS * NS_PER_MS)
        return true;
    if (!timer->running)
        return !thread_timer_is_refused(timer, round);
    return timer->target.period_ns != round->period_ns ||
           timer->unsampled_ns > 2 * round->period_ns + ROUND_MS * NS_PER_MS;
}

/* A thread with scopes installs a signal stack at its next scope. Its first signal waits a while
 * for that; if it runs fibers, without limit. */
static bool has_room_for_signal(const struct thread_timer *timer, const struct round *round,
                                const struct sample_scope *scope)
{
    if (!scope->thread || scope->has_signal_stack)
        return signal_stacks_have_room();
    return !scope->runs_fibers && !LOAD(losses[LOSS_SWITCHES]) &&
           round->now_ns - timer->first_seen_ns >= STACK_WAIT_MS * NS_PER_MS;
}

/* `cpu_ns` has just been read. The thread was busy if it has computed since the last reading,
 * with one mask and no sleep. One that has only woken may wait for a core through many readings. */
static bool read_status(struct thread_timer *timer, uint64_t cpu_ns)
{
    struct task_status before = timer->status, *now = &timer->status;
    bool has_run = cpu_ns > timer->status_cpu_ns;
    if (!task_read_status(timer->target.tid, now) ||
        !sys_thread_cpu_ns(timer->target.tid, &timer->status_cpu_ns))
        return false;
    bool same_mask = now->blocked_signals == before.blocked_signals;
    timer->was_busy =
        has_run && same_mask && before.runnable && now->runnable && now->sleeps == before.sleeps;
    timer->busy_readings = same_mask ? timer->busy_readings + timer->was_busy : 0;
    return true;
}

/* In sigwait and the like, and until it runs again after that, a thread seems not to block what it
 * waits for. So its mask counts if it sleeps in some other call, or was twice found busy. */
static bool mask_is_its_own(const struct thread_timer *timer, const struct look *look)
{
    return look->is_blocked ? timer->status_cpu_ns == look->cpu_ns
                            : timer->busy_readings >= BUSY_READINGS && timer->was_busy;
}

/* A thread on another core can be read again at once. */
static bool read_status_until_sure(struct thread_timer *timer, const struct look *look)
{
    bool read = read_status(timer, look->cpu_ns);
    for (int i = 0; i < BUSY_READINGS && read && !timer->running && !timer->refused &&
                    timer->status.runnable && !mask_is_its_own(timer, look);
         i++) {
        uint64_t cpu_ns = 0;
        sys_thread_cpu_ns(timer->target.tid, &cpu_ns);
        if (cpu_ns == timer->status_cpu_ns)
            break;
        read = read_status(timer, cpu_ns);
    }
    return read;
}

/* Any thread may be found in our handler, or in pthread_create, with every signal blocked. */
static bool keeps_signal_blocked(struct thread_timer *timer, uint64_t cpu_ns, bool blocks)
{
    if (!blocks || !timer->masked_from_ns)
        timer->masked_from_ns = blocks ? cpu_ns : 0;
    return blocks && cpu_ns - timer->masked_from_ns >= LEAST_PERIOD_MS * NS_PER_MS;
}

static bool reserve_signal_stack(struct interrupt_target *target)
{
    target->signal_stack = signal_stack_reserve(target->tid);
    return target->signal_stack.ss_size;
}

void thread_timer_update(struct thread_timer *timer, const struct round *round,
                         const struct look *look)
{
    struct interrupt_target *target = &timer->target;
    if (!status_is_due(timer, round) || task_call_changes_mask(&look->call) ||
        !read_status_until_sure(timer, look))
        return;
    timer->status_ns = round->now_ns;
    bool blocks = round->signal && timer->status.blocked_signals >> (round->signal - 1) & 1;
    /* A filter of its own may forbid it to take a signal stack, or to return from a handler. */
    timer->refused = keeps_signal_blocked(timer, look->cpu_ns, blocks) || !round->signal ||
                     sandbox_has_grown(timer->status.seccomp_filters) ||
                     !reserve_signal_stack(target);
    bool wanted = !timer->refused && !blocks &&
                  (timer->running || (mask_is_its_own(timer, look) &&
                                      has_room_for_signal(timer, round, &look->scope)));
    bool stack_has_grown = wanted && own_stack_measure(&target->stack, target->tid);
    if (timer->running && (!wanted || stack_has_grown || target->period_ns != round->period_ns)) {
        thread_timer_stop(timer);
        if (blocks)
            interrupt_discard_pending();
    }
    if (wanted && !timer->running) {
        target->period_ns = round->period_ns;
        timer->running = interrupt_start_timer(target);
        timer->unsampled_ns = 0;
    }
}
