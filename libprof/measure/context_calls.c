/* Counts a context's ended calls: the general form of what the fast path does. */
#include "libprof/measure/context.h"

#include "libprof/base/clock.h"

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
 * clock's max_gap must come here, where the clock is checked; so its bucket also fits a byte. */
static void set_fast_range(struct context *context)
{
    uint64_t most = context->max < clock_facts.max_gap ? context->max : clock_facts.max_gap;
    context->fast_min = (uint32_t)context->min;
    FENCE_SIGNAL();
    context->fast_range = (uint32_t)saturating_sub(most + 1, context->min);
}

void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration)
{
    if (!context->count || duration < context->min)
        STORE(context->min, duration);
    if (duration > context->max)
        STORE(context->max, duration);

    unsigned bucket = clock_bucket(duration);
    context->fast_range = 0; /* in case a signal handler jumps out of what follows */
    FENCE_SIGNAL();
    if (!context->histogram_lost)
        make_room_for_outliers(tree, context);
    uint64_t *count =
        context->histogram_lost ? NULL : buckets_reach(&context->buckets, bucket, &tree->arena);
    if (count) {
        OWNER_ADD(*count, 1);
        context->bucket_zero = (uintptr_t)count - bucket * sizeof *count;
        set_fast_range(context);
    } else {
        STORE(context->histogram_lost, true);
    }
    OWNER_ADD(context->sum, duration);
    STORE_RELEASE(context->count, context->count + 1);
    context_mark_dirty(context);
}

/* The collector reads the histogram and then the batch, so it may miss a call for now, but never
 * sees one twice. */
static void flush(struct context *context, unsigned count)
{
    uint64_t *buckets = (uint64_t *)context->bucket_zero;
    STORE(context->batched, 0);
    FENCE_STORES(); /* pairs with the fence in histogram_read */
    for (unsigned i = 0; i < count; i++)
        if (context->batch[i] != NO_BUCKET)
            OWNER_ADD(buckets[context->batch[i]], 1);
    context_mark_dirty(context);
}

/* The histogram of a scope that runs once a frame has left every cache by now. So it is prefetched,
 * and written when some other batch gets this far; unless this one fills its last place first. */
void context_batch_is_nearly_full(struct context_tree *tree, struct context *context)
{
    if (context->batched == CONTEXT_BATCH - 1) {
        flush(context, CONTEXT_BATCH);
        return;
    }
    STORE_RELEASE(context->batched, CONTEXT_BATCH - 1);
    context_mark_dirty(context);
    for (unsigned i = 0; i < CONTEXT_BATCH - 1; i += 2)
        __builtin_prefetch((uint64_t *)context->bucket_zero + context->batch[i], 1);
    struct context *waiting = tree->to_flush;
    tree->to_flush = context;
    if (waiting && waiting != context && waiting->batched == CONTEXT_BATCH - 1)
        flush(waiting, CONTEXT_BATCH - 1);
}
