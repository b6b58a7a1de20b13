/* The latest samples, and the functions of a slow frame. */
#include "libprof/collect/frame_samples.h"

#include "libprof/collect/timeline.h"
#include "protocol/containers/keyed.h"

#include <sys/param.h>

enum {
    RECENT_SAMPLES = 32768,
    MOST_IN_FRAME = 24,
    MOST_UNSEEN_MS = 20, /* of one wait, between two looks */
    SURE_EXCESS_MS = 12, /* three samples */
    MOST_STRETCH = 8,    /* times, by which a crowded machine draws work out */
};

struct recent_sample {
    uint64_t start, end; /* profile time */
    uint32_t tid;
    uint32_t node : 31;
    bool blocked : 1;
};

/* A wait that goes on lengthens its record, so that idle threads do not push the others' out. */
void frame_samples_add(struct sampled_thread *thread, const struct sample *sample, uint32_t node,
                       bool goes_on)
{
    if (!samples.recent)
        samples.recent = heap_resize(NULL, RECENT_SAMPLES, sizeof *samples.recent);
    if (!samples.recent)
        return;
    struct recent_sample record = {sample->time - clock_ticks_in((double)sample->span_ns),
                                   sample->time, sample->tid, node,
                                   sample->state == SAMPLE_BLOCKED};
    uint64_t age = samples.recent_count - thread->recent;
    struct recent_sample *last = &samples.recent[(thread->recent - 1) % RECENT_SAMPLES];
    if (goes_on && thread->recent && age < RECENT_SAMPLES && last->node == node) {
        record.start = last->start;
        *last = record;
        if (age < RECENT_SAMPLES / 2)
            return;
        last->end = last->start;
    }
    samples.recent[samples.recent_count++ % RECENT_SAMPLES] = record;
    thread->recent = samples.recent_count;
}

/* A node's part in one frame. */
struct part {
    uint32_t node, caller; /* both as in a node */
    uint64_t total, self;
    bool in_cause, written;
};

typedef ARRAY(struct part) parts;

static void add_part(parts *all, struct map *indexes, uint32_t leaf, uint64_t ticks, bool in_cause)
{
    for (uint32_t node = leaf; node; node = sample_node_at(node)->caller) {
        struct part *part = keyed_item(all, indexes, node);
        if (!part)
            return;
        part->node = node;
        part->caller = sample_node_at(node)->caller;
        part->total += ticks;
        part->self += node == leaf ? ticks : 0;
        part->in_cause = in_cause;
    }
}

static bool is_listed(const struct part *part, uint64_t least)
{
    return part->node && part->total >= (part->in_cause ? least / 4 : least);
}

static bool lists_the_cause(const parts *all, uint64_t least)
{
    ARRAY_FOR_EACH (part, all)
        if (part->in_cause && is_listed(part, least))
            return true;
    return false;
}

static void write_callees(struct summary_detail *detail, parts *all, uint32_t caller,
                          uint32_t depth, uint64_t least)
{
    for (;;) {
        struct part *next = NULL;
        ARRAY_FOR_EACH (part, all)
            if (part->caller == caller && !part->written && is_listed(part, least) &&
                (!next ||
                 (part->in_cause != next->in_cause ? part->in_cause : part->total > next->total)))
                next = part;
        uint32_t name =
            next && detail->functions.count < MOST_IN_FRAME * (depth ? 2U : 1U)
                ? timeline_name_index(detail, sample_node_at(next->node)->function->text)
                : NO_INDEX;
        if (name == NO_INDEX || !array_push(&detail->functions))
            return;
        next->written = true;
        detail->functions.items[detail->functions.count - 1] = (struct summary_frame_function){
            name, depth, clock_ns(next->total), clock_ns(next->self)};
        write_callees(detail, all, next->node, depth + 1, least);
    }
}

/* Its time in the frame, if it is a scope's. */
static uint64_t ticks_in(const struct recent_sample *sample, const struct slow_frame *frame)
{
    uint64_t ticks =
        saturating_sub(MIN(sample->end, frame->ended.end), MAX(sample->start, frame->ended.start));
    /* One that stands for a time at the frame's edge may be of the frame beside it. */
    return ticks && sample->end <= frame->ended.end + call_period(0) &&
                   sample_node_at(sample->node)->entry
               ? ticks
               : 0;
}

/* No look sees the end of a wait, and the first may count an earlier one. But a blamed scope's time
 * is known, and what its other samples leave of that is its waits'. */
struct waits {
    uint64_t count, ticks, other_ticks;
};

static size_t blame_of(const struct recent_sample *sample, const struct slow_frame *frame)
{
    const struct symbol *path = sample_node_at(sample->node)->entry->path;
    size_t at = 0;
    while (at < frame->blames.count && frame->blames.items[at].path != path)
        at++;
    return sample->tid == frame->tid ? at : frame->blames.count;
}

static void sum_waits(const struct slow_frame *frame, struct waits waits[BLAMES_KEPT + 1])
{
    for (uint64_t i = 0; i < MIN(samples.recent_count, RECENT_SAMPLES); i++) {
        const struct recent_sample *sample = &samples.recent[i];
        uint64_t ticks = ticks_in(sample, frame);
        if (!ticks)
            continue;
        struct waits *own = &waits[blame_of(sample, frame)];
        own->count += sample->blocked;
        *(sample->blocked ? &own->ticks : &own->other_ticks) += ticks;
    }
}

static uint64_t scale_wait(uint64_t ticks, const struct waits *waits, const struct blame *blame)
{
    uint64_t most = waits->ticks + waits->count * MOST_UNSEEN_MS * clock_facts.ticks_per_ms;
    uint64_t all = MIN(saturating_sub(blame->self, waits->other_ticks), most);
    return (uint64_t)((double)ticks * (double)all / (double)waits->ticks);
}

/* As when the sampler got no core during a wait. What it saw beside that would take the blame. */
static bool has_missed_the_cause(const struct slow_frame *frame, const struct waits *cause)
{
    return frame->blames.count && samples.on_since <= frame->ended.start && !cause->count &&
           cause->other_ticks < frame->blames.items->self / 2;
}

/* On a crowded machine, more work brings more waits for a core. The work is still the cause. */
static void rank_work_before_core_waits(parts *all, const struct blame *cause)
{
    uint64_t worked = 0;
    ARRAY_FOR_EACH (part, all)
        if (part->in_cause && !sample_node_waits_for_core(sample_node_at(part->node)))
            worked += part->self;
    if (worked < 2 * cause->usual + SURE_EXCESS_MS * clock_facts.ticks_per_ms)
        return;
    ARRAY_FOR_EACH (part, all)
        if (part->in_cause && sample_node_waits_for_core(sample_node_at(part->node)))
            part->in_cause = part->total > MOST_STRETCH * worked;
}

static void describe(struct kept_frame *kept)
{
    const struct slow_frame *frame = &kept->frame;
    const struct blame *cause = kept->waited_in ? kept->others : frame->blames.items;
    parts all = {0};
    struct map indexes = {0};
    struct waits waits[BLAMES_KEPT + 1] = {0};
    sum_waits(frame, waits);
    for (uint64_t i = 0; i < MIN(samples.recent_count, RECENT_SAMPLES); i++) {
        const struct recent_sample *sample = &samples.recent[i];
        uint64_t ticks = ticks_in(sample, frame);
        if (!ticks)
            continue;
        const struct entry *entry = sample_node_at(sample->node)->entry;
        size_t blame = blame_of(sample, frame);
        if (sample->blocked && blame < frame->blames.count)
            ticks = scale_wait(ticks, &waits[blame], &frame->blames.items[blame]);
        bool own = sample->tid == frame->tid;
        bool in_cause = entry->path == cause->path && own == !kept->waited_in &&
                        (own || entry->group->index == cause->group);
        if (in_cause || (own && (!entry->idle || frame->by_length)))
            add_part(&all, &indexes, sample->node, ticks, in_cause);
    }
    rank_work_before_core_waits(&all, cause);
    /* The first function stands for the cause, and the waiter's would pass for the job's. */
    uint64_t least = frame->ended.length / 12;
    if (kept->waited_in ? lists_the_cause(&all, least) : !has_missed_the_cause(frame, waits))
        write_callees(&kept->detail->slow_frames.items->detail, &all, 0, 0, least);
    array_free(&all);
    map_free(&indexes);
}

void frame_samples_describe(uint64_t until)
{
    for (size_t i = 0; i < aggregate.slow.count; i++) {
        struct kept_frame *kept = aggregate.slow.frames[i];
        if (kept->has_functions || kept->frame.ended.end > until)
            continue;
        if (kept->detail)
            describe(kept);
        kept->has_functions = true;
    }
}
