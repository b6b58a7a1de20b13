/* Counts a context's ended calls: the general form of what the fast path does.
 *
 * The histogram of a scope that runs once a frame has left every cache, and the page table's too.
 * So the fast path counts in a tally beside the context's other counters, which has the six
 * doublings that most of its calls fall in. */
#include "libprof/measure/context.h"

#include "libprof/base/clock.h"

#include <sys/param.h>

enum {
    MISSES_TO_MOVE = 8, /* the tally moves if so many calls of four times as many fall outside it */
    ROOM_BELOW = 14,
    OFTEN = 128, /* calls */
};

/* A scope that is called often will sooner or later be preempted. While memory is plentiful it gets
 * room for that at once, so that the program does not go on growing in small steps. So does one
 * that has outgrown its first histogram, as each step leaves a block behind. */
static void make_room_for_outliers(struct context_tree *tree, struct context *context)
{
    struct bucket_range range = {0, histogram_bucket(1000 * NS_PER_MS)};
    if (!context->histogram_lost && !buckets_hold(context->buckets, range) &&
        budget_percent_taken(BUDGET_COUNTERS) < 5)
        buckets_cover(&context->buckets, range, &tree->arena);
}

/* A signal handler may have jumped out before it was first closed. */
static bool tally_is_placed(const struct context *context)
{
    return context->tally_version > 1;
}

/* The tally is emptied into the histogram, which must have room. A longer call than the clock's
 * max_gap must come here, where the clock is checked. */
static void open_fast_path(struct context *context)
{
    unsigned end = MIN(context->buckets->end, clock_bucket(clock_facts.max_gap));
    if (tally_is_placed(context) && end > context->tally_first)
        context->fast_cells = (uint8_t)MIN(end - context->tally_first, TALLY_BUCKETS);
}

/* A sequence lock, since a call must not be seen in both the tally and the histogram. */
static void open_tally(struct context *context)
{
    STORE(context->tally_version, context->tally_version | 1);
    FENCE_STORES(); /* pairs with the fences in read_tally */
}

static void close_tally(struct context *context)
{
    STORE_RELEASE(context->tally_version, context->tally_version + 1);
}

static void empty_cells(struct context *context)
{
    for (unsigned cell = 0; cell < TALLY_BUCKETS; cell++) {
        unsigned count = context->tally[cell];
        STORE(context->tally[cell], 0);
        if (count)
            OWNER_ADD(*buckets_at(context->buckets, context->tally_first + cell), count);
    }
}

void context_empty_tally(struct context_tree *tree, struct context *context)
{
    make_room_for_outliers(tree, context);
    if (!tally_is_placed(context))
        return;
    open_tally(context);
    empty_cells(context);
    close_tally(context);
}

/* This call becomes its latest. At every step, the latest cell is one that the histogram has. */
static void move_tally(struct context *context, unsigned bucket)
{
    open_tally(context);
    OWNER_ADD(context->tally[context->latest_cell], tally_is_placed(context));
    empty_cells(context);
    STORE(context->latest_cell, 0);
    FENCE_SIGNAL();
    STORE(context->tally_first,
          (uint8_t)(bucket - MIN(bucket - context->buckets->first, ROOM_BELOW)));
    FENCE_SIGNAL();
    STORE(context->latest_cell, (uint8_t)(bucket - context->tally_first));
    close_tally(context);
}

/* Every request ends in the general path, so its context has no tally. */
static bool should_move_tally(struct context *context, unsigned bucket, uint64_t duration)
{
    if (duration > clock_facts.max_gap || context_flags(context) & PROF_REQUEST_FLAG_)
        return false;
    if (!tally_is_placed(context))
        return true;
    if (bucket - context->tally_first < TALLY_BUCKETS || ++context->misses < MISSES_TO_MOVE)
        return false;
    uint16_t calls = (uint16_t)(context->count - context->misses_since);
    context->misses = 0;
    context->misses_since = (uint16_t)context->count;
    return calls <= 4 * MISSES_TO_MOVE;
}

void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration)
{
    if (!context->count || duration < context->min)
        STORE(context->min, duration);
    OWNER_RAISE(context->max, duration);

    unsigned bucket = clock_bucket(duration);
    context->fast_cells = 0; /* in case a signal handler jumps out of what follows */
    FENCE_SIGNAL();
    if (context_tally_is_due(context))
        context_empty_tally(tree, context);
    bool fits = buckets_hold(context->buckets, (struct bucket_range){bucket, bucket + 1});
    if (context->count >= OFTEN || (context->buckets && !fits))
        make_room_for_outliers(tree, context);
    uint64_t *count =
        context->histogram_lost ? NULL : buckets_reach(&context->buckets, bucket, &tree->arena);
    if (!count)
        STORE(context->histogram_lost, true);
    else if (should_move_tally(context, bucket, duration))
        move_tally(context, bucket);
    else
        OWNER_ADD(*count, 1);
    if (count)
        open_fast_path(context);
    OWNER_ADD(context->sum, duration);
    STORE_RELEASE(context->count, context->count + 1);
    context_mark_dirty(context);
}
