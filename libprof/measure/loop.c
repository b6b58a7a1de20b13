/* Adds up a thread's frames, or its requests. */
#include "libprof/measure/loop.h"

#include "libprof/base/clock.h"
#include "libprof/base/loss.h"
#include "libprof/measure/slow_frame.h"

struct loop *loop_new(struct context_tree *tree, uint64_t start)
{
    struct loop *loop = arena_take(&tree->arena, BUDGET_COUNTERS, sizeof *loop);
    if (!loop) {
        loss_note(LOSS_CALLS);
        return NULL;
    }
    loop->first_start = loop->last_end = start;
    cpu_meter_start(&loop->cpu, tree);
    return loop;
}

struct judgement loop_judge(struct loop *loop, struct pace *pace, const struct context_tree *tree,
                            struct ended_frame *frame)
{
    struct single *single = &loop->latest[loop->totals.count % SINGLES_MOST];
    STORE(single->codes, (uint32_t)single_code(clock_ns(frame->length)) << 16 |
                             single_code(clock_ns(frame->work)));
    STORE(single->end_us, (uint32_t)(clock_ns(frame->end) / 1000));
    bool warming_up = !pace->work.settled;
    frame->usual_work = warming_up ? 0 : detector_usual(&pace->work);
    frame->usual_length = detector_usual(&pace->length);
    enum detector_verdict by_work =
        detector_judge(&pace->work, frame->work, clock_facts.ticks_per_ms);
    bool by_length = pace_is_too_long(pace, tree, frame);
    OWNER_ADD(loop->totals.paced, pace_is_steady(pace));

    enum verdict verdict = slow_frame_verdict(frame, by_work != DETECTOR_USUAL, &by_length,
                                              warming_up, frame->work > loop->totals.max_work);
    /* For a sick member of a pool, the usual is not its own. */
    uint64_t pool_limit = LOAD(loop->pool_limit);
    if (verdict < VERDICT_UNJUDGED && pool_limit && frame->usual_work > pool_limit &&
        frame->work > pool_limit)
        verdict = VERDICT_UNJUDGED;
    return (struct judgement){verdict, by_length, warming_up, by_work};
}

static void count_in(struct buckets **buckets, uint64_t ticks, struct arena *arena)
{
    uint64_t *count = buckets_reach(buckets, clock_bucket(ticks), arena);
    if (count)
        OWNER_ADD(*count, 1);
}

void loop_add(struct loop *loop, const struct ended_frame *frame, const struct tag_set *tags,
              struct arena *arena)
{
    struct frame_totals *totals = &loop->totals;
    if (!totals->count || frame->work < totals->min_work)
        STORE(totals->min_work, frame->work);
    OWNER_RAISE(totals->max_work, frame->work);
    OWNER_RAISE(totals->max_length, frame->length);
    OWNER_ADD(totals->length, frame->length);
    OWNER_ADD(totals->work, frame->work);
    count_in(&loop->work_buckets, frame->work, arena);
    count_in(&loop->length_buckets, frame->length, arena);
    for (size_t i = 0; i < tags->count; i++) {
        struct tag_totals *of_tag = &loop->by_tag[tags->slots[i]];
        OWNER_ADD(of_tag->frames, 1);
        OWNER_ADD(of_tag->work, frame->work);
        OWNER_RAISE(of_tag->max_work, frame->work);
    }
    STORE(loop->last_end, frame->end);
    STORE_RELEASE(totals->count, totals->count + 1);
}

/* What lies in a request goes by the request's tags, not by those of the frame around it. */
void loop_add_part_to_tags(struct context_tree *tree, struct context *context, enum unit_kind unit,
                           const struct tag_set *tags)
{
    if (!tags->count || context->in_request != (unit == UNIT_REQUEST))
        return;
    if (!context->self_by_tag)
        STORE_RELEASE(context->self_by_tag,
                      arena_take(&tree->arena, BUDGET_COUNTERS, TAG_SLOTS * sizeof(uint64_t)));
    for (size_t i = 0; context->self_by_tag && i < tags->count; i++)
        OWNER_ADD(context->self_by_tag[tags->slots[i]], context_part(context, unit).self);
    context_mark_dirty(context);
}

void loop_add_parts_to_tags(struct context_tree *tree, enum unit_kind unit,
                            const struct tag_set *tags)
{
    RAN_FOR_EACH (context, tree, unit)
        loop_add_part_to_tags(tree, context, unit, tags);
}
