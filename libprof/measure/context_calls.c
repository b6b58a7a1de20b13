/* Counts a context's ended calls: the general form of what the fast path does. */
#include "libprof/measure/context.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock.h"
#include "protocol/histogram.h"

/* The fast path takes a scaled duration's octave and its top four bits, the first of which is 1. */
enum {
    FAST_BUCKET_BIAS = (CLOCK_SCALE_BITS + 1) * HISTOGRAM_STEPS
};

#define ONE_NS (1ULL << CLOCK_SCALE_BITS)

static uint64_t scaled(uint64_t duration)
{
    uint64_t product;
    return __builtin_mul_overflow(duration, clock_facts.scale, &product) ? UINT64_MAX : product;
}

unsigned context_bucket(uint64_t duration)
{
    uint64_t value = scaled(duration) < ONE_NS ? ONE_NS : scaled(duration);
    unsigned octave = 63 ^ (unsigned)__builtin_clzll(value);
    return HISTOGRAM_STEPS * octave + (unsigned)(value >> (octave - HISTOGRAM_STEP_BITS)) -
           FAST_BUCKET_BIAS;
}

/* A scope that is called often will sooner or later be preempted. While memory is plentiful it gets
 * room for that at once, so that the program does not go on growing in small steps. */
static void foresee_outliers(struct context_tree *tree, struct context *context)
{
    enum {
        OFTEN = 128
    };
    struct bucket_range range = {histogram_bucket(8), histogram_bucket(1000 * NS_PER_MS)};
    if (context->hot.count >= OFTEN && budget_percent_taken(BUDGET_COUNTERS) < 5)
        buckets_cover(&context->buckets, range, &tree->arena);
}

void context_count_call(struct context_tree *tree, struct context *context, uint64_t duration)
{
    if (!context->hot.count || duration < context->min)
        STORE(context->min, duration);
    if (duration > context->max)
        STORE(context->max, duration);

    unsigned bucket = context_bucket(duration);
    context->hot.range = 0; /* in case a signal handler jumps out of what follows */
    PROF_BARRIER_();
    if (!context->histogram_lost)
        foresee_outliers(tree, context);
    uint64_t *count =
        context->histogram_lost ? NULL : buckets_reach(&context->buckets, bucket, &tree->arena);
    if (count) {
        OWNER_ADD(*count, 1);
        context->hot.histogram = (uintptr_t)count - (bucket + FAST_BUCKET_BIAS) * sizeof *count;
        uint64_t least = scaled(context->min), most = scaled(context->max);
        context->hot.floor = least > ONE_NS ? least : ONE_NS;
        PROF_BARRIER_();
        context->hot.range = most >= context->hot.floor ? most - context->hot.floor + 1 : 0;
    } else {
        STORE(context->histogram_lost, true);
    }
    OWNER_ADD(context->hot.sum, duration);
    STORE_RELEASE(context->hot.count, context->hot.count + 1);
    context_mark_card(context);
}

void context_zero(struct context *context)
{
    struct prof_context *hot = &context->hot;
    hot->gate = hot->self = hot->sum = hot->count = hot->range = 0;
    *hot->card = 0;
    context->marked_self = context->marked_count = context->framed_self = context->framed_count = 0;
    context->usual_self = context->min = context->max = 0;
    context->self_by_tag = NULL;
    context->buckets = NULL;
    context->taken = (struct context_taken){0};
    context->listed = context->histogram_lost = false;
}
