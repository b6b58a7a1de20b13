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
 * clock's max_gap must come here, where the clock is checked; so its bucket also fits a byte. So
 * must every request. */
static void set_fast_range(struct context *context)
{
    if (context_flags(context) & PROF_REQUEST_FLAG_)
        return;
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

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint64_t words2 __attribute__((vector_size(16)));

union batch {
    uint8_t buckets[CONTEXT_BATCH];
    uint64_t words[CONTEXT_BATCH / 8];
    bytes16 vectors[CONTEXT_BATCH / 16];
};

/* Counts the calls in one bucket, and turns them into NO_BUCKET, which has every bit set. */
static uint64_t take_bucket(union batch *batch, uint8_t bucket)
{
    bytes16 counts = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(batch->vectors); i++) {
        bytes16 equal = (bytes16)(batch->vectors[i] == bucket);
        batch->vectors[i] |= equal;
        counts -= equal;
    }
    return (((words2)counts)[0] + ((words2)counts)[1]) * 0x0101010101010101 >> 56;
}

/* A bucket at a time, as a batch has few, and 64 additions to the same few words wait for each
 * other. The collector reads the histogram and then the batch, so it may miss a call for now, but
 * never sees one twice. */
static void flush(struct context *context)
{
    uint64_t *histogram = (uint64_t *)context->bucket_zero;
    union batch batch;
    memcpy(&batch, context->batch, sizeof batch);
    STORE(context->batched, 0);
    FENCE_STORES(); /* pairs with the fence in histogram_read */
    for (size_t i = 0; i < COUNT_OF(batch.words); i++) {
        while (~batch.words[i]) {
            uint8_t bucket = batch.buckets[8 * i + (unsigned)__builtin_ctzll(~batch.words[i]) / 8];
            OWNER_ADD(histogram[bucket], take_bucket(&batch, bucket));
        }
    }
    context_mark_dirty(context);
}

/* The histogram of a scope that runs once a frame has left every cache by now. So it is prefetched,
 * and written when some other batch gets this far; unless this one fills its last place first. */
void context_batch_is_nearly_full(struct context_tree *tree, struct context *context)
{
    if (context->batched == CONTEXT_BATCH - 1) {
        flush(context);
        return;
    }
    STORE(context->batch[CONTEXT_BATCH - 1], NO_BUCKET);
    STORE_RELEASE(context->batched, CONTEXT_BATCH - 1);
    context_mark_dirty(context);
    for (unsigned i = 0; i < CONTEXT_BATCH - 1; i += 8)
        __builtin_prefetch((uint64_t *)context->bucket_zero + context->batch[i], 1);
    struct context *waiting = tree->to_flush;
    tree->to_flush = context;
    if (waiting && waiting != context && waiting->batched == CONTEXT_BATCH - 1)
        flush(waiting);
}
