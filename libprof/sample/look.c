/* A look at one thread, which needs no signal. It finds the thread blocked, waiting for a core, or
 * running. The kernel counts its time in each state, and a look weighs what has gathered in the
 * state that it finds. So they add up with the signals' samples. */
#include "libprof/sample/look.h"

#include "libprof/base/syscalls.h"
#include "libprof/collect/collector.h"
#include "libprof/sample/interval.h"
#include "libprof/sample/unwind.h"
#include "libprof/sample/wait.h"

#include <sys/param.h>

enum {
    DESCRIBE_MS = 500,
    MOST_ROUNDS_IN_SAMPLE = 4,
    SCALE_LEAST_MS = 100, /* of CPU time, before the ticks are much doubted */
    SCALE_MOST_MS = 1000, /* then the past counts half */
};

/* Threads are looked at in a pause too, to keep their timers right and their time out of the next
 * sample. */
static void add_unless_paused(const struct sample *sample)
{
    if (!clock_is_paused())
        collector_add_sample(sample);
}

static void add_stand_in(struct sample sample, enum sample_state state, const char *name,
                         uint64_t weight_ns)
{
    sample.state = state;
    sample.is_stand_in = true;
    sample.functions[0] = samples_name(name);
    sample.count = sample.in_scope = 1;
    sample.weight_ns = weight_ns;
    sample.call = NULL;
    add_unless_paused(&sample);
}

static bool has_run_since_look(const struct watched *thread)
{
    uint64_t cpu_ns;
    return !sys_thread_cpu_ns(thread->sample.tid, &cpu_ns) || cpu_ns != thread->look.cpu_ns;
}

/* It may wake while its stack is copied. */
static bool sample_blocked(struct watched *thread, const struct round *round, struct snapshot *room)
{
    struct sample *sample = &thread->sample;
    snapshot_of_blocked(room, thread->look.call.pc, thread->look.call.sp, sample->tid);
    if (has_run_since_look(thread))
        return false;
    thread->lacks_names = !unwind(room, sample);
    sample->call = wait_call_name(&thread->look.call);
    sample->blocked_since_ns = round->now_ns;
    sample->holder_tid = 0;
    *sample->target = '\0';
    thread->described_ns = thread->timer.first_seen_ns == round->now_ns ? 0 : round->now_ns;
    return true;
}

/* The monotonic time of a profile time, if that lies in the interval; or 0. */
static uint64_t time_if_within(uint64_t time, const struct interval *interval)
{
    uint64_t age_ns = clock_ns(saturating_sub(clock_profile_time(), time));
    return time && age_ns < interval->elapsed_ns ? clock_monotonic_ns() - age_ns : 0;
}

static void add_look(struct watched *thread, const struct interval *interval, bool was_blocked)
{
    struct sample *sample = &thread->sample;
    struct look_times times = {thread->seen_ns, time_if_within(sample->scope.frame_start, interval),
                               time_if_within(sample->scope.last_event, interval)};
    if (!times.work_start_ns)
        times.work_start_ns = interval_wake_time(interval, was_blocked, thread->seen_ns);
    thread->running_ns += interval->ran_ns;
    sample->state = thread->look.call.state == TASK_BLOCKED ? SAMPLE_BLOCKED : SAMPLE_RUNNING;
    bool weighs = sample->state == SAMPLE_RUNNING &&
                  interval_takes_running_time(interval, thread->running_ns);
    sample->weight_ns = weighs ? thread->running_ns : 0;
    sample->span_ns = interval->ran_ns;
    sample->has_perf_timer = thread->timer.perf == PERF_RUNNING;
    if (interval->ran_ns && thread->timer.running && !clock_is_paused() &&
        collector_add_look(sample, &times))
        thread_timer_add_perf(&thread->timer);
    if (weighs)
        thread->running_ns = 0;
}

/* The kernel counts a wait for a core once it is over, but one may last through many looks. */
static void read_schedule(struct watched *thread, struct interval *interval, bool waited_throughout)
{
    struct task_schedule *schedule = &thread->schedule, before = *schedule;
    task_read_schedule(thread->sample.tid, schedule);
    schedule->delay_ns =
        MAX(schedule->delay_ns, before.delay_ns + (waited_throughout ? interval->elapsed_ns : 0));
    interval->delay_ns = schedule->delay_ns - before.delay_ns;
    interval->turns = schedule->turns - before.turns;
}

/* On a crowded core, a thread whose turns start at one tick and end before the next is missed. */
static void scale_ticks(struct watched *thread, uint64_t ran_ns)
{
    if (!thread->timer.running || clock_is_paused())
        return;
    thread->timed_ns += ran_ns;
    if (thread->timed_ns > SCALE_MOST_MS * NS_PER_MS) {
        thread->timed_ns /= 2;
        thread->ticked_ns /= 2;
    }
    thread->tick_scale = (double)(thread->timed_ns + SCALE_LEAST_MS * NS_PER_MS) /
                         (double)(thread->ticked_ns + SCALE_LEAST_MS * NS_PER_MS);
}

/* It has run since the last look, or wanted to. Fills in the rest of the interval. */
static void look_again(struct watched *thread, const struct round *round, struct snapshot *room,
                       struct interval *interval)
{
    struct sample *sample = &thread->sample;
    struct look *look = &thread->look;
    uint64_t ran_ns = interval->ran_ns;
    bool was_blocked = look->is_blocked, was_runnable = look->call.state == TASK_RUNNING;
    bool ran_throughout = ran_ns > interval->elapsed_ns - interval->elapsed_ns / 64;
    look->call =
        ran_throughout ? (struct task_call){.state = TASK_RUNNING} : task_read_call(sample->tid);
    look->scope = sample->scope = collector_scope_of(sample->tid);
    look->is_blocked = look->call.state == TASK_BLOCKED && sample_blocked(thread, round, room);
    if (!ran_throughout)
        read_schedule(thread, interval, was_runnable && !ran_ns);
    interval->ends_waiting =
        !ran_throughout &&
        (look->call.state == TASK_UNKNOWN ? interval->delay_ns
                                          : look->call.state == TASK_RUNNING) &&
        !has_run_since_look(thread);
    scale_ticks(thread, ran_ns);
    thread->timer.unsampled_ns += ran_ns;
    thread_timer_update(&thread->timer, round, look);
    memcpy(sample->thread_name, thread->timer.status.name, sizeof sample->thread_name);
    add_look(thread, interval, was_blocked);
    if (ran_ns && thread_timer_is_refused(&thread->timer, round))
        add_stand_in(*sample, SAMPLE_RUNNING, NO_SIGNAL_NAME, ran_ns);
    else if (thread->is_new && !look->is_blocked && *sample->thread_name && !sample->scope.site)
        add_stand_in(*sample, SAMPLE_RUNNING, THREAD_START_NAME, thread->early_ns + ran_ns);
    thread->early_ns = 0;
    thread->is_new &= !thread->timer.running;
}

/* What has gathered while it was never found in a state was spent there too briefly to belong to
 * whatever it is found at next. */
static uint64_t most_weight_ns(const struct interval *interval)
{
    return MAX(2 * interval->elapsed_ns, MOST_ROUNDS_IN_SAMPLE * ROUND_MS * NS_PER_MS);
}

static void add_waiting(struct watched *thread, const struct interval *interval)
{
    thread->waiting_ns = MIN(thread->waiting_ns, most_weight_ns(interval)) + interval->delay_ns;
    if (!interval->ends_waiting || !thread->waiting_ns)
        return;
    struct sample sample = thread->sample;
    sample.span_ns = interval->delay_ns;
    add_stand_in(sample, SAMPLE_WAITING, NO_CORE_NAME, thread->waiting_ns);
    thread->waiting_ns = 0;
}

static void add_blocked(struct watched *thread, const struct round *round,
                        const struct interval *interval)
{
    struct sample *sample = &thread->sample;
    int64_t most_ns = (int64_t)most_weight_ns(interval);
    thread->blocked_ns += (int64_t)(interval->elapsed_ns - interval->ran_ns - interval->delay_ns);
    if (interval->ends_waiting)
        return; /* some of that is yet to be counted as delay */
    thread->blocked_ns = MAX(MIN(thread->blocked_ns, most_ns), -most_ns);
    sample->weight_ns = (uint64_t)MAX(thread->blocked_ns, 0);
    sample->span_ns = MIN(sample->weight_ns, interval->elapsed_ns);
    sample->state = SAMPLE_BLOCKED;
    if (thread->look.is_blocked &&
        round->now_ns - thread->described_ns >= DESCRIBE_MS * NS_PER_MS) {
        wait_describe(&thread->look.call, sample);
        thread->described_ns = round->now_ns;
    }
    if (thread->look.is_blocked)
        add_unless_paused(sample);
    else if (thread->look.call.state == TASK_UNKNOWN && 2 * interval->ran_ns < interval->elapsed_ns)
        add_stand_in(*sample, SAMPLE_BLOCKED, "(blocked)", sample->weight_ns);
    else
        return;
    thread->blocked_ns -= (int64_t)sample->weight_ns;
}

bool look_at(struct watched *thread, const struct round *round, struct snapshot *room)
{
    uint64_t cpu_before_ns = thread->look.cpu_ns;
    if (!sys_thread_cpu_ns(thread->sample.tid, &thread->look.cpu_ns))
        return false;
    struct interval interval = {.elapsed_ns = round->now_ns - thread->seen_ns,
                                .ran_ns = thread->look.cpu_ns - cpu_before_ns};
    thread->sample.time = clock_profile_time();
    thread->seen_ns = round->now_ns;
    if (interval.ran_ns || !thread->look.is_blocked || thread->lacks_names)
        look_again(thread, round, room, &interval);
    add_waiting(thread, &interval);
    add_blocked(thread, round, &interval);
    return true;
}
