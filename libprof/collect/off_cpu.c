/* Tells why a slow frame's thread did not compute.
 *
 * The kernel counts each thread's time waiting for a core, but gives that only in a file, which a
 * thread of the program must not open. So the publisher reads it now and then, and after a slow
 * frame. What it has grown by, beyond its usual rate, is put down to that frame. */
#include "libprof/collect/off_cpu.h"

#include "libprof/collect/context_reader.h"

#include <sys/param.h>

enum {
    READINGS_KEPT = 4,
    WATCHED_AT_ONCE = 4,
    SUMMED_AT_ONCE = 32,
    FADING = 4,
    MINOR_FAULT_NS = 1000,
    MOST_MINOR_FAULT_NS = 10000, /* in a virtual machine */
    MOST_MAJOR_FAULT_NS = 4000000,
};

struct delays {
    uint32_t tid;
    uint64_t born_ns, summed_ns;
    struct delay_reading {
        uint64_t at_ns, delay_ns;
    } readings[READINGS_KEPT]; /* newest first */
};

static struct watch {
    ARRAY(struct delays) threads; /* by a thread's number */
    const struct thread *next, *next_to_sum;
    uint64_t summed_ns;
    uint64_t late_ns, late_delay_ns; /* fading sums, between the readings of any thread */
    uint64_t stop_from_ns, stop_to_ns;
} watch;

void off_cpu_after_fork(void)
{
    memset(&watch, 0, sizeof watch);
}

void off_cpu_note_stop(uint64_t from_ns, uint64_t to_ns)
{
    /* A debugger's stops come one after another. */
    if (from_ns > watch.stop_to_ns + SUMMARY_PERIOD_MS * NS_PER_MS)
        watch.stop_from_ns = from_ns;
    watch.stop_to_ns = to_ns;
}

/* NULL if it cannot be read. */
static struct delays *read_delay(const struct thread *thread, struct delay_reading *now)
{
    now->at_ns = clock_monotonic_ns();
    if (!clock_thread_delay_ns(LOAD(thread->run.tid), &now->delay_ns) ||
        (thread->number >= watch.threads.count &&
         !array_resize(&watch.threads, thread->number + 1)))
        return NULL;
    struct delays *delays = &watch.threads.items[thread->number];
    if (delays->tid != LOAD(thread->run.tid)) {
        uint64_t age_ns = clock_ns(saturating_sub(clock_profile_time(), LOAD(thread->run.born)));
        *delays = (struct delays){.tid = LOAD(thread->run.tid), .born_ns = now->at_ns - age_ns};
        for (size_t i = 0; i < READINGS_KEPT; i++)
            delays->readings[i].at_ns = delays->born_ns;
    }
    return delays;
}

static void keep_reading(struct delays *delays, struct delay_reading now)
{
    watch.late_ns += now.at_ns - delays->readings->at_ns - watch.late_ns / FADING;
    watch.late_delay_ns +=
        saturating_sub(now.delay_ns, delays->readings->delay_ns) - watch.late_delay_ns / FADING;
    memmove(delays->readings + 1, delays->readings, (READINGS_KEPT - 1) * sizeof now);
    delays->readings[0] = now;
}

/* Goes round the living threads from where it last stopped, until `visit` has been true of `most`.
 */
static void visit_in_turn(const struct thread **next, unsigned most,
                          bool (*visit)(const struct thread *))
{
    const struct thread *first = *next ? *next : thread_first();
    for (const struct thread *thread = first; thread && most;
         thread = *next == first ? NULL : *next) {
        most -= LOAD_ACQUIRE(thread->state) == THREAD_LIVE && visit(thread);
        *next = thread->next ? thread->next : thread_first();
    }
}

static bool watch_thread(const struct thread *thread)
{
    if (!LOAD(thread->run.loop) && !LOAD(thread->run.requests))
        return false;
    struct delay_reading now;
    struct delays *delays = read_delay(thread, &now);
    if (delays)
        keep_reading(delays, now);
    return true;
}

void off_cpu_watch(void)
{
    visit_in_turn(&watch.next, WATCHED_AT_ONCE, watch_thread);
}

static bool sum_thread(const struct thread *thread)
{
    struct delay_reading now;
    struct delays *delays = read_delay(thread, &now);
    if (delays)
        watch.summed_ns += take_growth(&delays->summed_ns, now.delay_ns);
    return true;
}

uint64_t off_cpu_core_wait_ns(void)
{
    visit_in_turn(&watch.next_to_sum, SUMMED_AT_ONCE, sum_thread);
    return watch.summed_ns;
}

static double share_of(uint64_t part, uint64_t whole)
{
    return part < whole ? (double)part / (double)whole : whole != 0;
}

/* Other frames since the reading before have had delays too: from `least_ns` to `most_ns`, going by
 * the past. Where those leave it in doubt, no reason is better than a wrong one. */
static enum off_cpu_reason judge_delay(double delay_ns, double least_ns, double most_ns,
                                       double off_ns, bool slept_in_work)
{
    if (2 * (delay_ns - least_ns / 2) < off_ns && slept_in_work)
        return REASON_BLOCKED;
    if (3 * delay_ns < 2 * off_ns)
        return slept_in_work ? REASON_UNKNOWN : REASON_BLOCKED;
    bool fits = 3 * (delay_ns - 2 * most_ns) >= 2 * off_ns && delay_ns - least_ns <= 2 * off_ns;
    return fits || !slept_in_work ? REASON_NO_CORE : REASON_UNKNOWN;
}

/* Leaves the reason as it is if the scheduler has nothing to say. */
static void ask_scheduler(const struct slow_frame *frame, uint64_t off_ns,
                          enum off_cpu_reason *reason)
{
    const struct thread *thread = frame->thread;
    struct delay_reading now;
    struct delays *delays =
        LOAD_ACQUIRE(thread->state) == THREAD_LIVE && LOAD(thread->run.tid) == frame->tid
            ? read_delay(thread, &now)
            : NULL;
    if (!delays)
        return;
    uint64_t length_ns = clock_ns(frame->ended.length);
    const struct delay_reading *before = delays->readings;
    while (before < delays->readings + READINGS_KEPT - 1 &&
           before->at_ns + length_ns > frame->monotonic_ns)
        before++;
    uint64_t elapsed_ns = now.at_ns - before->at_ns;
    uint64_t seen_ns = MIN(length_ns, saturating_sub(frame->monotonic_ns, before->at_ns));
    double unseen_ns = (double)saturating_sub(elapsed_ns, seen_ns);
    double as_ever_ns = unseen_ns * share_of(before->delay_ns, before->at_ns - delays->born_ns);
    double as_lately_ns = unseen_ns * share_of(watch.late_delay_ns, watch.late_ns);
    uint64_t delay_ns = saturating_sub(now.delay_ns, before->delay_ns);
    /* The first reading has the waits from before its first scope too. */
    double most_ns =
        before->at_ns == delays->born_ns ? (double)delay_ns : MAX(as_ever_ns, as_lately_ns);
    const struct interruptions *met = &frame->ended.interruptions;
    bool slept_in_work =
        frame_slept_in_work(&frame->ended) || frame->by_length || !met->preemptions;
    keep_reading(delays, now);
    if (seen_ns)
        *reason = judge_delay((double)delay_ns, MIN(as_ever_ns, as_lately_ns), most_ns,
                              (double)MIN(off_ns, seen_ns), slept_in_work);
}

static bool minor_faults_explain(const struct interruptions *met, uint64_t excess_ns)
{
    bool in_kernel = 2 * met->kernel_ns >= excess_ns;
    return met->minor_faults * (in_kernel ? MOST_MINOR_FAULT_NS : MINOR_FAULT_NS) >= excess_ns;
}

enum off_cpu_reason off_cpu_reason(const struct slow_frame *frame, bool on_publisher)
{
    const struct interruptions *met = &frame->ended.interruptions;
    uint64_t excess_ns = clock_ns(slow_frame_excess(frame));
    uint64_t off_ns = saturating_sub(clock_ns(frame->ended.work), frame->ended.cpu_ns);
    off_ns = frame->by_length ? excess_ns : MIN(off_ns, excess_ns);
    if (3 * off_ns < excess_ns) /* the kernel's work on a fault counts as computing */
        return minor_faults_explain(met, excess_ns) ? REASON_PAGE_FAULTS : REASON_UNKNOWN;
    if (watch.stop_from_ns < frame->monotonic_ns &&
        watch.stop_to_ns + clock_ns(frame->ended.length) > frame->monotonic_ns)
        return REASON_STOPPED;
    uint64_t usual_ns = clock_ns(frame->ended.usual_work);
    bool computed_too_much = frame->ended.cpu_ns > usual_ns + MAX(usual_ns, NS_PER_MS);
    if (frame->by_length && frame->request)
        return REASON_UNKNOWN; /* it was suspended, while its thread did other things */
    if (met->major_faults * MOST_MAJOR_FAULT_NS >= off_ns)
        return REASON_PAGE_FAULTS;
    enum off_cpu_reason reason = met->preemptions ? REASON_UNKNOWN : REASON_BLOCKED;
    if (!met->sleeps)
        reason = met->preemptions && !frame->by_length ? REASON_NO_CORE : REASON_UNKNOWN;
    else if (on_publisher && !frame->fiber_loop) /* which may have run on any thread */
        ask_scheduler(frame, off_ns, &reason);
    /* One that would be slow on a core of its own is the program's doing. */
    return reason == REASON_NO_CORE && computed_too_much ? REASON_UNKNOWN : reason;
}
