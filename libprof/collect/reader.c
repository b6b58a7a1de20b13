/* Adds to the aggregate what each thread has counted since the last time. */
#include "libprof/collect/reader.h"

#include "libprof/collect/context_reader.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/slow_frame.h"

enum {
    TRIES = 3
};

/* What has already been taken from a thread's frames. */
struct loop_taken {
    struct frame_totals totals;
    struct tag_totals by_tag[TAG_SLOTS];
    struct buckets *buckets;
    uint64_t slow_sequence;
};

/* What has already been taken from a thread. */
struct thread_taken {
    struct group *group;
    uint64_t own_cost;
    ARRAY(struct context_taken) contexts;
    struct loop_taken *loop;
    struct arena arena;
};

static ARRAY(struct thread_taken) threads; /* by a thread's number */

static struct innermost read_innermost(const struct thread *thread)
{
    /* The time first: if the thread is then between events, its next comes after this. */
    uint64_t now = clock_profile_time(), last = LOAD_ACQUIRE(thread->last), mark;
    uint64_t top = LOAD_ACQUIRE(thread->top);
    if (top & TOKEN_HELD || LOAD(thread->state) != THREAD_LIVE)
        return (struct innermost){0};
    const struct context *context = thread_context(thread, token_depth(top));
    uint64_t since = last - LOAD(thread->run.offset), self = LOAD(context->self);
    if (thread_orphaned(thread, token_depth(top)))
        now = LOAD(thread->run.orphaned_at);
    FENCE_LOADS(); /* pairs with the fence in thread_hold */
    if (LOAD_ACQUIRE(thread->top) != top || LOAD(thread->last) != last)
        return (struct innermost){0};

    uint64_t pending = saturating_sub(now, since);
    uint64_t before = resync_first_mark(&mark) ? saturating_sub(mark, since) : pending;
    uint64_t after = saturating_sub(now, aggregate.last_mark);
    return (struct innermost){context, self + pending, pending, before,
                              after < pending ? after : pending};
}

/* Makes room for what is taken from the contexts that there are by now, and returns them. Their
 * number is then taken->contexts.count. */
static struct context **list_contexts(const struct thread *thread, struct thread_taken *taken,
                                      struct reading *reading)
{
    size_t before = taken->contexts.count;
    if (array_resize(&taken->contexts, LOAD_ACQUIRE(thread->tree.count)))
        budget_overdraw(BUDGET_COUNTERS, (taken->contexts.count - before) * sizeof *reading->taken);
    reading->taken = taken->contexts.items;
    return LOAD_ACQUIRE(thread->tree.all);
}

static void read_contexts(const struct thread *thread, struct thread_taken *taken,
                          struct reading *reading)
{
    reading->saw_first_mark = LOAD_ACQUIRE(thread->run.saw_first_mark);
    reading->innermost = read_innermost(thread);
    struct context **contexts = list_contexts(thread, taken, reading);

    /* An open scope gathers time without becoming dirty. */
    const struct context *previous = NULL;
    for (unsigned i = 0, depth = thread_depth(thread); i <= depth; i++) {
        const struct context *open = thread_context(thread, i);
        if (open != previous && open->number < taken->contexts.count)
            context_read(reading, open);
        previous = open;
    }
    CONTEXTS_IN (context, contexts, taken->contexts.count)
        if (LOAD(context->dirty))
            context_read(reading, context);
}

static void read_frames(const struct loop *loop, struct loop_taken *taken,
                        const struct reading *reading)
{
    struct group *group = reading->group;
    uint64_t count = take_growth(&taken->totals.count, LOAD_ACQUIRE(loop->totals.count));
    if (!count)
        return;
    uint64_t work = take_growth(&taken->totals.work, LOAD(loop->totals.work));
    uint64_t length = take_growth(&taken->totals.length, LOAD(loop->totals.length));
    struct frame_counters growth = {
        .work = {count, (double)clock_ns(work), clock_ns(LOAD(loop->totals.min_work)),
                 clock_ns(LOAD(loop->totals.max_work)), NULL},
        .length_ns = (double)clock_ns(length),
    };
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        frame_counters_add(&group->frames[span], &growth);
    histogram_read(reading, LOAD_ACQUIRE(loop->buckets), NULL, &taken->buckets, &group->histogram);

    for (size_t slot = 0; slot < TAG_SLOTS; slot++) {
        struct tag_sums *sum = &group->by_tag[slot];
        struct tag_totals *before = &taken->by_tag[slot];
        sum->frames += take_growth(&before->frames, LOAD(loop->by_tag[slot].frames));
        sum->work_ns += (double)clock_ns(take_growth(&before->work, LOAD(loop->by_tag[slot].work)));
        take_growth(&sum->max_work_ns, clock_ns(LOAD(loop->by_tag[slot].max_work)));
    }
}

static void read_slow_frames(const struct loop *loop, struct loop_taken *taken,
                             const struct group *group)
{
    static struct slow_log copy; /* too large for the stack of a thread that is ending */
    uint64_t sequence = LOAD(loop->slow_sequence);
    if (sequence == taken->slow_sequence || !slow_frames_read(loop, &copy))
        return;
    taken->slow_sequence = sequence;
    for (size_t i = 0; i < copy.count; i++) {
        copy.frames[i].group = group->index;
        slow_log_offer(&aggregate.slow, &copy.frames[i]);
    }
}

/* If a frame ends meanwhile, it goes again, so that frames and their parts land in one window. */
static void read_loop(const struct thread *thread, const struct loop *loop,
                      struct thread_taken *taken, struct reading *reading)
{
    for (int tries = TRIES; tries--;) {
        uint64_t sequence = LOAD_ACQUIRE(loop->sequence);
        read_contexts(thread, taken, reading);
        read_frames(loop, taken->loop, reading);
        if (taken->loop->totals.count)
            take_growth(&aggregate.last_mark, LOAD(loop->frame_start) - LOAD(thread->run.offset));
        FENCE_LOADS(); /* pairs with the fence in end_frame */
        if (sequence % 2 == 0 && LOAD(loop->sequence) == sequence)
            break;
    }
    read_slow_frames(loop, taken->loop, reading->group);
}

/* A thread is found to be a loop only at its first mark. What it did before then moves with it. */
static bool join_group(const struct thread *thread, const struct loop *loop,
                       struct thread_taken *taken, struct reading *reading)
{
    struct group *before = taken->group;
    if (loop && !taken->loop)
        taken->loop = arena_take(&taken->arena, BUDGET_COUNTERS, sizeof *taken->loop);
    bool stays = before && before->marks_frames == (loop != NULL);
    reading->group = stays ? before : aggregate_group(thread->run.name, loop != NULL);
    if (!reading->group || (loop && !taken->loop))
        return false;
    taken->group = reading->group;
    if (loop && loop->first_mark < taken->group->first_mark)
        taken->group->first_mark = loop->first_mark;
    if (before && !stays) {
        struct context **contexts = list_contexts(thread, taken, reading);
        CONTEXTS_IN (context, contexts, taken->contexts.count)
            context_move(reading, context);
    }
    return true;
}

void reader_read_thread(struct thread *thread)
{
    if (thread->number >= threads.count && !array_resize(&threads, thread->number + 1))
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    taken->arena.kept_from_children = true;
    const struct loop *loop = LOAD_ACQUIRE(thread->run.loop);
    struct reading reading = {.arena = &taken->arena};
    if (!join_group(thread, loop, taken, &reading))
        return;
    if (loop)
        read_loop(thread, loop, taken, &reading);
    else
        read_contexts(thread, taken, &reading);
    uint64_t cost_ns = clock_ns(take_growth(&taken->own_cost, LOAD(thread->own_cost)));
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        aggregate.cost_ns[span] += cost_ns;
}

void reader_forget_thread(const struct thread *thread)
{
    if (thread->number >= threads.count)
        return;
    struct thread_taken *taken = &threads.items[thread->number];
    budget_return(BUDGET_COUNTERS, taken->contexts.count * sizeof *taken->contexts.items);
    array_free(&taken->contexts);
    arena_free(&taken->arena, BUDGET_COUNTERS);
    *taken = (struct thread_taken){0};
}

const struct group *reader_group(const struct thread *thread)
{
    return thread->number < threads.count ? threads.items[thread->number].group : NULL;
}

void reader_after_fork(void)
{
    memset(&threads, 0, sizeof threads);
}
