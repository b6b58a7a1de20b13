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
};

/* A scope that is called often will sooner or later be preempted. While memory is plentiful it gets
 * room for that at once, so that the program does not go on growing in small steps. */
static void make_room_for_outliers(struct context_tree *tree, struct context *context)
{
    enum {
        OFTEN = 128
    };
    struct bucket_range range = {0, histogram_bucket(1000 * NS_PER_MS)};
    if (context->count >= OFTEN && budget_percent_taken(BUDGET_COUNTERS) < 5)
        buckets_cover(&context->buckets, range, &tree->arena);
}

/* The histogram has every bucket from the shortest call's to the longest's. A longer call than the
 * clock's max_gap must come here, where the clock is checked. So must every request. */
static void set_fast_range(struct context *context)
{
    if (context_flags(context) & PROF_REQUEST_FLAG_ || !context->tally_version)
        return;
    uint64_t least = MAX(context->min, clock_bucket_floor(context->tally_first));
    uint64_t end = MIN(context->max, clock_facts.max_gap) + 1;
    end = MIN(end, clock_bucket_floor(context->tally_first + (unsigned)TALLY_BUCKETS));
    context->fast_min = (uint32_t)least;
    FENCE_SIGNAL();
    context->fast_range = (uint32_t)saturating_sub(end, least);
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

static void empty_places(struct context *context)
{
    for (unsigned place = 0; place < TALLY_BUCKETS; place++) {
        unsigned count = context->tally[place];
        STORE(context->tally[place], 0);
        if (count)
            OWNER_ADD(*buckets_at(context->buckets, context->tally_first + place), count);
    }
}

void context_empty_tally(struct context *context)
{
    if (!context->tally_version)
        return;
    open_tally(context);
    empty_places(context);
    close_tally(context);
}

/* This call becomes its latest. */
static void move_tally(struct context *context, unsigned bucket)
{
    bool used = context->tally_version;
    open_tally(context);
    OWNER_ADD(context->tally[context->latest_place], used);
    empty_places(context);
    STORE(context->tally_first, (uint8_t)(bucket - MIN(bucket, ROOM_BELOW)));
    STORE(context->latest_place, (uint8_t)(bucket - context->tally_first));
    close_tally(context);
}

static bool should_move_tally(struct context *context, unsigned bucket, uint64_t duration)
{
    if (duration > clock_facts.max_gap || context_flags(context) & PROF_REQUEST_FLAG_)
        return false;
    if (!context->tally_version)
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
    context->fast_range = 0; /* in case a signal handler jumps out of what follows */
    FENCE_SIGNAL();
    if (context_tally_is_due(context))
        context_empty_tally(context);
    if (!context->histogram_lost)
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
        set_fast_range(context);
    OWNER_ADD(context->sum, duration);
    STORE_RELEASE(context->count, context->count + 1);
    context_mark_dirty(context);
}
