/* Copies the groups of threads into a summary, with their frames. */
#include "libprof/collect/builder.h"

#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/member.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    TOGETHER_MS = 5,
    FIBERS_TOGETHER_MS = 250, /* rooms are often spread over their period */
};

static bool is_taken(const struct summary *summary, const char *name)
{
    ARRAY_FOR_EACH (thread, &summary->threads)
        if (thread->marks_frames && strcmp(thread->name, name) == 0)
            return true;
    return false;
}

/* Threads that nobody has named all have the program's name. Their loops then go by what they do.
 */
static const char *name_of(struct builder *builder, const struct group *group)
{
    struct text name = {0};
    text_add(&name, group->name.text);
    text_add(&name, group->has_other_names ? " and others" : "");
    size_t length = text_length(&name);
    bool is_loop = group_marks_frames(group);
    const char *mark = group->kind == GROUP_STARTING ? "no frame"
                       : group->main_path            ? group->main_path->text
                                                     : NULL;
    if (is_loop && mark && is_taken(builder->summary, text_string(&name)))
        text_addf(&name, " (%.64s)", mark);
    for (unsigned n = 2; is_loop && !name.failed && is_taken(builder->summary, text_string(&name));
         n++) {
        text_truncate(&name, length);
        text_addf(&name, " (%u)", n);
    }
    builder->failed |= name.failed;
    const char *kept = builder_keep(builder, text_string(&name));
    text_free(&name);
    return kept;
}

uint32_t builder_group(struct builder *builder, const struct group *group)
{
    uint32_t *number = &builder->thread_numbers[group->index];
    if (!*number) {
        const char *name = name_of(builder, group);
        struct summary_thread *added = builder_push(builder, &builder->summary->threads);
        if (!added)
            return 0;
        *added = (struct summary_thread){.name = name,
                                         .marks_frames = group_marks_frames(group),
                                         .requests = group->kind == GROUP_REQUESTS,
                                         .moves = group->moves,
                                         .members = (uint32_t)group->slots.count};
        *number = (uint32_t)builder->summary->threads.count;
    }
    return *number - 1;
}

uint32_t builder_thread(struct builder *builder, const struct group *group)
{
    while (!group->threads_ever && group->successor)
        group = group->successor;
    return builder_group(builder, group);
}

/* The frames of loops that share a pool count only from when they were told apart. */
static uint64_t first_mark_of(const struct group *group)
{
    return group->turns_at && !group->of_fibers ? LOAD(group->turns_at->first_mark)
                                                : group->first_start;
}

static double mean_length_ns(const struct group *group)
{
    return group->frames[SPAN_RUN].length_ns / (double)group->frames[SPAN_RUN].work.count;
}

/* The one that is clearly faster, or else the earlier in the code. */
static bool fibers_come_before(const struct group *group, const struct group *other)
{
    double ratio = mean_length_ns(group) / mean_length_ns(other);
    if (ratio < 0.8 || ratio > 1.25)
        return ratio < 1;
    if (group->turns_at != other->turns_at)
        return LOAD(group->turns_at->address) < LOAD(other->turns_at->address);
    return group->main_path && other->main_path &&
           strcmp(group->main_path->text, other->main_path->text) < 0;
}

/* The first loop is mostly the headline, which the sound's named frames must not take from the
 * game's. Of threads that start together, any may mark first, but the same one is made first in
 * every run. */
static bool comes_before(const struct group *group, const struct group *other)
{
    if (group->has_named_frames != other->has_named_frames)
        return other->has_named_frames;
    uint64_t apart_ms = distance(group->first_start, other->first_start) / clock_facts.ticks_per_ms;
    if (apart_ms < FIBERS_TOGETHER_MS && group->of_fibers && other->of_fibers)
        return fibers_come_before(group, other);
    bool together = apart_ms < TOGETHER_MS && group->kind == other->kind &&
                    group->first_tid != other->first_tid && !group->turns_at && !other->turns_at;
    return together ? group->first_tid < other->first_tid
                    : first_mark_of(group) < first_mark_of(other);
}

static struct group *next_loop(const struct builder *builder)
{
    struct group *first = NULL;
    for (uint32_t i = 0; i < aggregate.group_count; i++) {
        struct group *group = aggregate.groups[i];
        if (group->frames[SPAN_RUN].work.count && !builder->thread_numbers[i] &&
            (!first || comes_before(group, first)))
            first = group;
    }
    return first;
}

static void add_frames(struct builder *builder, const struct group *group, enum span span,
                       struct frame_counters *frames)
{
    *frames = group->frames[span];
    builder_durations(builder, &group->work_histogram, span, &frames->work);
    if (frames->work.count)
        frames->length_histogram = builder_histogram(builder, &group->length_histogram, span);
    if (span == SPAN_RECENT)
        frames->max_length_ns = 0;
    /* These differ only by the frames that a pause has cut short; or a new thread's first mark. */
    if (group->kind == GROUP_LOOP &&
        (group->threads_ever == 1 || (group->moves && frames->length_ns < frames->active_ns)))
        frames->active_ns = frames->length_ns;
}

/* `shift` picks the work or the length. */
static const char *pack_latest(struct builder *builder, const struct group *group, uint64_t count,
                               unsigned shift)
{
    size_t end = group->latest.count;
    text_truncate(&builder->packed, 0);
    uint16_t before = 0;
    for (size_t frame = end - MIN(count, end); frame < end; frame++) {
        uint16_t code = (uint16_t)(group->latest.items[frame].codes >> shift);
        singles_pack(code, before, &builder->packed);
        before = code;
    }
    return builder_keep_packed(builder);
}

static void add_latest(struct builder *builder, const struct group *group, enum summary_use use,
                       struct summary_thread *loop)
{
    uint64_t count = group->frames[SPAN_RECENT].work.count;
    count = use >= USE_WHOLE ? SINGLES_MOST : count > SINGLES_MOST / 2 ? SINGLES_MOST / 4 : count;
    loop->latest_work = pack_latest(builder, group, count, 0);
    loop->latest_length = pack_latest(builder, group, count, 16);
    if (loop->latest_work && loop->latest_length && !strcmp(loop->latest_work, loop->latest_length))
        loop->latest_length = NULL;
}

void builder_loops(struct builder *builder, enum summary_use use)
{
    uint64_t now = clock_profile_time();
    for (struct group *group; (group = next_loop(builder));) {
        uint32_t index = builder_thread(builder, group);
        if (builder->failed)
            return;
        struct summary_thread *loop = &builder->summary->threads.items[index];
        const struct member *worst = &group->worst_member;
        loop->paced = 2 * group->paced_frames >= group->frames[SPAN_RUN].work.count;
        if (group->of_fibers)
            fiber_loop_describe(builder, group, loop);
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            add_frames(builder, group, span, &loop->frames[span]);
        if (group_has_singles(group) && use != USE_REPORT)
            add_latest(builder, group, use, loop);
        loop->on_main = group->kind == GROUP_LOOP && !group->of_fibers &&
                        group->first_tid == (uint32_t)getpid();
        loop->pace_ns = clock_ns(group->held_pace);
        loop->silent_ns = clock_ns(saturating_sub(now, group->last_end));
        if (loop->members > 1 && worst->tid)
            loop->worst_member =
                (struct summary_member){builder_keep(builder, worst->name.text), worst->tid,
                                        worst->work_ns, member_others_mean_ns(group)};
    }
}
