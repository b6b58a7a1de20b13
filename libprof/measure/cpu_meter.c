/* Tells how much of a frame's work a thread spent on the CPU.
 *
 * The thread's CPU time takes a system call, which with cold caches costs as much as a hundred
 * scopes. So it is not read after frames whose CPU time can be predicted: brief ones, and up to
 * eight usual ones while such predictions have come true. A slow frame gets what the reading
 * leaves. */
#include "libprof/measure/cpu_meter.h"

#include "libprof/base/clock.h"

#include <sys/param.h>

enum {
    MOST_FRAMES = 8,
    TOLERANCE = 4, /* a prediction may be off by the usual work over this */
    FADING = 16,
    INTERRUPTIONS_MS = 20,
    LEAST_SLEEP_NS = 2000,
};

static void set_cpu(struct cpu_meter *meter, uint64_t cpu_ns)
{
    meter->cpu_ns = cpu_ns;
    meter->length = meter->work = meter->deviation = meter->frames = 0;
}

static struct counts count_idling(const struct context_tree *tree)
{
    struct counts sum = {0};
    for (const struct context *context = tree->first_idle; context; context = context->next_idle)
        sum = (struct counts){sum.self + context->self, sum.count + context->count};
    return sum;
}

/* A loop that has fallen behind still calls its frame limiter, which then returns at once. */
static uint64_t take_idle_calls(struct cpu_meter *meter)
{
    struct counts before = meter->idling;
    meter->idling = count_idling(meter->tree);
    return MIN(meter->idling.count - before.count,
               clock_ns(meter->idling.self - before.self) / LEAST_SLEEP_NS);
}

static void start_from(struct cpu_meter *meter, uint64_t cpu_ns, struct interruptions interruptions)
{
    set_cpu(meter, cpu_ns);
    meter->interruptions = interruptions;
    meter->interruptions_age = 0;
    meter->idling = count_idling(meter->tree);
}

void cpu_meter_start(struct cpu_meter *meter, const struct context_tree *tree)
{
    meter->tree = tree;
    start_from(meter, clock_thread_cpu_ns(), clock_thread_interruptions());
    meter->slept_before_start |= meter->interruptions.sleeps != 0;
}

/* The kernel's counts for a thread begin at 0. But one sleep would hide a wait for a core. */
bool cpu_meter_adopt(struct cpu_meter *meter, uint64_t age)
{
    bool must_read = !cpu_is_brief(age) || meter->slept_before_start;
    if (must_read)
        cpu_meter_start(meter, meter->tree);
    else
        start_from(meter, 0, (struct interruptions){0});
    return must_read;
}

static struct interruptions interruptions_between(struct interruptions from,
                                                  struct interruptions to)
{
    return (struct interruptions){
        .sleeps = to.sleeps - from.sleeps,
        .preemptions = to.preemptions - from.preemptions,
        .minor_faults = to.minor_faults - from.minor_faults,
        .major_faults = to.major_faults - from.major_faults,
        .kernel_ns = saturating_sub(to.kernel_ns, from.kernel_ns),
    };
}

static struct interruptions take_interruptions(struct cpu_meter *meter, uint64_t excess)
{
    struct interruptions now = clock_thread_interruptions();
    struct interruptions since = interruptions_between(meter->interruptions, now);
    uint64_t usual_faults = 0;
    if (meter->usual_faults_age)
        usual_faults = meter->usual_faults * saturating_sub(meter->interruptions_age, excess) /
                       meter->usual_faults_age;
    if (!excess) {
        meter->usual_faults = since.minor_faults;
        meter->usual_faults_age = meter->interruptions_age;
    }
    meter->interruptions = now;
    meter->interruptions_age = 0;
    since.minor_faults = saturating_sub(since.minor_faults, usual_faults);
    return since;
}

static uint64_t predict_ns(struct cpu_share share, uint64_t ns)
{
    return share.ns ? (uint64_t)((unsigned __int128)ns * share.cpu_ns / share.ns) : 0;
}

static void learn(struct cpu_share *share, uint64_t ns, uint64_t cpu_ns)
{
    share->ns += ns - share->ns / FADING;
    share->cpu_ns += MIN(cpu_ns, ns) - share->cpu_ns / FADING;
}

static bool is_predictable(const struct cpu_meter *meter, const struct ended_frame *frame)
{
    return cpu_is_brief(meter->length) ||
           (meter->frames < meter->most_frames && meter->deviation < frame->usual_work / TOLERANCE);
}

/* Returns the part of the frame's work that was on the CPU. */
static uint64_t take_reading(struct cpu_meter *meter, const struct ended_frame *frame, bool wanted)
{
    uint64_t before_ns = meter->cpu_ns, all_work_ns = clock_ns(meter->work);
    uint64_t idle_ns = clock_ns(saturating_sub(meter->length, meter->work)),
             work_ns = clock_ns(frame->work);
    set_cpu(meter, clock_thread_cpu_ns());
    uint64_t cpu_ns = meter->cpu_ns - before_ns;

    /* Until more is known, work is taken to be computing. */
    uint64_t earlier_ns = all_work_ns - work_ns;
    earlier_ns = meter->of_work.ns ? predict_ns(meter->of_work, earlier_ns) : earlier_ns;
    uint64_t left_ns = saturating_sub(cpu_ns, predict_ns(meter->of_idling, idle_ns) + earlier_ns);

    /* CPU time beyond the work was spent idling. A slow frame may hide that, and teaches nothing.
     */
    if (!wanted || !meter->of_idling.ns)
        learn(&meter->of_idling, idle_ns, saturating_sub(cpu_ns, all_work_ns));
    if (!wanted) {
        bool came_true = distance(left_ns, predict_ns(meter->of_work, work_ns)) <
                         clock_ns(frame->usual_work) / TOLERANCE;
        meter->most_frames = came_true ? MIN(meter->most_frames + 1, MOST_FRAMES) : 0;
        learn(&meter->of_work, all_work_ns, cpu_ns);
    }
    return MIN(left_ns, work_ns);
}

void cpu_meter_add(struct cpu_meter *meter, struct ended_frame *frame, uint64_t elapsed,
                   bool wanted)
{
    meter->length += elapsed;
    meter->work += frame->work;
    meter->deviation += distance(frame->work, frame->usual_work);
    meter->frames++;
    if (!wanted && is_predictable(meter, frame))
        return;
    meter->interruptions_age += meter->length;
    frame->cpu_ns = take_reading(meter, frame, wanted);
    if (!wanted && meter->interruptions_age < INTERRUPTIONS_MS * clock_facts.ticks_per_ms)
        return;
    frame->interruptions =
        take_interruptions(meter, wanted ? saturating_sub(frame->work, frame->usual_work) : 0);
    frame->idle_calls = take_idle_calls(meter);
}

void cpu_turn_read(struct turn_reading *reading, uint64_t now)
{
    *reading = (struct turn_reading){now, clock_thread_cpu_ns(), clock_thread_interruptions()};
}

struct cpu_use cpu_turn_end(struct turn_reading *reading, uint64_t now, uint64_t work)
{
    if (!reading->at || cpu_is_brief(work))
        return (struct cpu_use){.ns = clock_ns(work)};
    struct turn_reading before = *reading;
    cpu_turn_read(reading, now);
    return (struct cpu_use){MIN(reading->cpu_ns - before.cpu_ns, clock_ns(work)),
                            interruptions_between(before.interruptions, reading->interruptions)};
}
