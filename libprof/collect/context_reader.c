/* Adds to the aggregate what one context has counted since the last time. */
#include "libprof/collect/context_reader.h"

#include "libprof/base/loss.h"
#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/turn_reader.h"
#include "libprof/measure/resync.h"

#include <sys/param.h>

enum {
    TRIES = 3
};

static struct context_taken *taken_of(const struct reading *reading, const struct context *context)
{
    return &reading->taken[context->number];
}

struct innermost thread_read_innermost(const struct thread *thread)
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
    return (struct innermost){context, now,    self + pending,
                              pending, before, after < pending ? after : pending};
}

static struct entry *bind_entry(const struct reading *reading, const struct context *context,
                                struct entry *entry)
{
    if (entry) {
        entry->users++;
        entry->born = MIN(context->born, entry->born);
    }
    return taken_of(reading, context)->entry = entry;
}

/* Binds the callers first. A worker's time outside scopes is no row, so its root has no entry. */
static struct entry *entry_for(const struct reading *reading, const struct context *context)
{
    if (!context->site && reading->group->kind == GROUP_WORKERS)
        return NULL;
    /* Its caller may serve another loop. */
    if (reading->turns && !taken_of(reading, context)->entry) {
        struct group *group = group_of_context(reading->thread, context, reading->group);
        struct entry *entry = bind_entry(reading, context, aggregate_entry_of(group, context));
        entry_keep(entry ? entry->caller : NULL);
        return entry;
    }
    while (!taken_of(reading, context)->entry) {
        const struct context *next = context;
        while (next->site && next->caller->site && !taken_of(reading, next->caller)->entry)
            next = next->caller;
        struct entry *caller =
            next->site && next->caller->site ? taken_of(reading, next->caller)->entry : NULL;
        if (!bind_entry(reading, next,
                        aggregate_entry(reading->group, caller, next->path, context_flags(next),
                                        next->fiber_loop)))
            return NULL;
    }
    return taken_of(reading, context)->entry;
}

/* A histogram has room to spare, which is not worth bringing into the cache. */
static struct bucket_range range_in_use(const struct buckets *buckets,
                                        const struct context *context)
{
    struct bucket_range range = buckets_range(buckets);
    unsigned first = context ? clock_bucket(context_min(context)) : range.first;
    unsigned end = context ? clock_bucket(context_max(context)) + 1 : range.end;
    return (struct bucket_range){MAX(first, range.first), MIN(end, range.end)};
}

/* After the histogram: so a call may be missed for now, but is never seen twice. */
static void read_tally(const struct context *context, struct bucket_range used, uint64_t *counts)
{
    uint16_t tally[TALLY_BUCKETS];
    FENCE_LOADS(); /* this and the next pair with the fence in open_tally */
    uint32_t version = LOAD_ACQUIRE(context->tally_version);
    unsigned first = LOAD(context->tally_first);
    for (unsigned cell = 0; cell < TALLY_BUCKETS; cell++)
        tally[cell] = LOAD(context->tally[cell]);
    FENCE_LOADS();
    tally[LOAD(context->latest_cell)]++;
    FENCE_LOADS();
    if (!version || version % 2 || LOAD(context->tally_version) != version)
        return;
    for (unsigned bucket = MAX(first, used.first); bucket < MIN(first + TALLY_BUCKETS, used.end);
         bucket++)
        counts[bucket] += tally[bucket - first];
}

void histogram_read(const struct reading *reading, const struct buckets *from,
                    const struct context *context, struct buckets **taken, struct span_buckets *to)
{
    static uint64_t counts[HISTOGRAM_BUCKETS]; /* not on the stack of a thread that is ending */
    if (!from || !span_buckets_cover(to, buckets_range(from)))
        return;
    if (!buckets_cover(taken, buckets_range(from), reading->arena)) {
        to->lost = true;
        return;
    }
    struct bucket_range used = range_in_use(from, context);
    for (unsigned bucket = used.first; bucket < used.end; bucket++)
        counts[bucket] = LOAD(from->counts[bucket - from->first]);
    if (context)
        read_tally(context, used, counts);

    for (unsigned bucket = used.first; bucket < used.end; bucket++) {
        uint64_t growth = take_growth(buckets_at(*taken, bucket), counts[bucket]);
        for (enum span span = SPAN_RUN; growth && span < SPAN_COUNT; span++)
            *buckets_at(to->buckets[span], bucket) += growth;
    }
}

static struct durations take_calls(const struct reading *reading, const struct context *context,
                                   bool dirty)
{
    struct context_taken *taken = taken_of(reading, context);
    /* If a call ends meanwhile, read again: the next is unlikely to, unless calls are so many that
     * one makes no difference. */
    uint64_t count, sum;
    int tries = TRIES;
    do {
        count = LOAD_ACQUIRE(context->count);
        sum = LOAD_ACQUIRE(context->sum);
        if (dirty || count != taken->count)
            histogram_read(reading, LOAD_ACQUIRE(context->buckets), context, &taken->buckets,
                           &taken->entry->histogram);
    } while (LOAD_ACQUIRE(context->count) != count && --tries);
    taken->entry->histogram.lost |= LOAD(context->histogram_lost);
    if (count == taken->count)
        return (struct durations){0};
    uint64_t sum_ns = clock_ns(take_growth(&taken->sum, sum));
    taken->sum_ns += sum_ns;
    return (struct durations){
        .count = take_growth(&taken->count, count),
        .sum_ns = (double)sum_ns,
        .min_ns = clock_ns(context_min(context)),
        .max_ns = clock_ns(context_max(context)),
    };
}

/* Its counters at the start of the open frame. They are acquired before its stamp, and its stamp is
 * released before they grow in that frame. */
static struct counts read_before_frame(const struct reading *reading, const struct context *context)
{
    struct counts counts = {LOAD_ACQUIRE(context->self), LOAD_ACQUIRE(context->count)};
    bool known = reading->group->kind == GROUP_LOOP;
    if (known && LOAD_ACQUIRE(context->stamp) < reading->frame_since)
        return counts;
    context_mark_dirty((struct context *)context); /* to take the rest once the frame has ended */
    if (!known)
        return (struct counts){0};
    return (struct counts){LOAD_ACQUIRE(context->frame_mark.self),
                           LOAD_ACQUIRE(context->frame_mark.count)};
}

static void take_framed(const struct reading *reading, const struct context *context,
                        struct context_counters *growth)
{
    struct context_taken *taken = taken_of(reading, context);
    struct innermost open =
        context == reading->innermost.context ? reading->innermost : (struct innermost){0};
    bool marks_frames = reading->group->kind != GROUP_WORKERS;
    uint64_t self, count = 0;
    if (marks_frames) {
        struct counts before = read_before_frame(reading, context);
        self = saturating_sub(before.self, LOAD(context->unframed.self));
        count = saturating_sub(before.count, LOAD(context->unframed.count));
    } else if (reading->saw_first_mark) {
        self = saturating_sub(taken->self, LOAD(context->unframed.self) + open.after_marks);
        count = saturating_sub(taken->count, LOAD(context->unframed.count));
    } else {
        self = saturating_sub(open.uncharged, open.before_marks + open.after_marks);
    }
    uint64_t self_ns = clock_ns(take_growth(&taken->framed_self, self));
    count = take_growth(&taken->framed_count, count);
    taken->framed_self_ns += self_ns;
    if (marks_frames) {
        growth->framed_self_ns = (double)self_ns;
        growth->framed_count = count;
    } else {
        entry_add_unsettled(taken->entry, self_ns, count);
    }
}

static void take_tagged(const struct reading *reading, const struct context *context)
{
    struct context_taken *taken = taken_of(reading, context);
    const uint64_t *by_tag = LOAD_ACQUIRE(context->self_by_tag);
    size_t bytes = TAG_SLOTS * sizeof *by_tag;
    if (!by_tag)
        return;
    if (!taken->self_by_tag)
        taken->self_by_tag = arena_take(reading->arena, BUDGET_COUNTERS, bytes);
    if (!taken->entry->self_ns_by_tag)
        taken->entry->self_ns_by_tag =
            arena_take(&aggregate.histogram_arena, BUDGET_COUNTERS, bytes);
    double *sums = taken->entry->self_ns_by_tag;
    for (size_t slot = 0; taken->self_by_tag && sums && slot < TAG_SLOTS; slot++)
        if (LOAD(by_tag[slot]) != taken->self_by_tag[slot])
            sums[slot] +=
                (double)clock_ns(take_growth(&taken->self_by_tag[slot], LOAD(by_tag[slot])));
}

static void take_suspended(struct context_taken *taken, const struct context *context,
                           struct context_counters *growth)
{
    uint64_t open = LOAD(context->open_suspensions);
    uint64_t ns = clock_ns(take_growth(&taken->suspended, LOAD(context->suspended)));
    uint64_t self_ns = clock_ns(take_growth(&taken->suspended_self, LOAD(context->suspended_self)));
    taken->entry->open_suspensions += open - taken->open_suspensions;
    taken->open_suspensions = open;
    taken->suspended_ns += ns;
    taken->suspended_self_ns += self_ns;
    growth->suspended_ns = (double)ns;
    growth->suspended_self_ns = (double)self_ns;
}

void context_read(const struct reading *reading, const struct context *context)
{
    bool dirty = LOAD(context->dirty) && EXCHANGE(((struct context *)context)->dirty, false);
    struct context_taken *taken = taken_of(reading, context);
    if (reading->turns)
        context_read_turns(reading, context);
    bool innermost = context == reading->innermost.context;
    uint64_t self = innermost ? reading->innermost.self : LOAD(context->self);
    uint64_t self_ns = clock_ns(take_growth(&taken->self, self));
    taken->self_ns += self_ns;
    struct entry *entry = entry_for(reading, context);
    if (!entry) {
        taken->recent_ns = self_ns + (taken->window == aggregate.window ? taken->recent_ns : 0);
        taken->window = aggregate.window;
        ATOMIC_ADD(losses[LOSS_CALLS], take_growth(&taken->count, LOAD(context->count)));
        return;
    }
    entry_enter_window(entry);
    struct context_counters growth = {.calls = take_calls(reading, context, dirty),
                                      .self_ns = (double)self_ns};
    take_suspended(taken, context, &growth);
    if (!reading->turns)
        take_framed(reading, context, &growth);
    if (reading->has_gaps && !context->site)
        growth.self_ns = growth.framed_self_ns;
    take_tagged(reading, context);
    if (LOAD(marking_fiber_count)) /* or it is not worth a cache line */
        fiber_entry_add(
            entry, clock_ns(take_growth(&taken->self_in_fibers, LOAD(context->self_in_fibers))));
    entry->unsampled_self_ns += reading->was_sampled ? 0 : growth.self_ns;
    entry->self_under_perf_ns += reading->has_perf_timer ? (double)self_ns : 0;
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        context_counters_add(&entry->in[span], &growth);
}

/* An entry that nobody uses is in no summary, so what it has of this window goes along. */
static void vacate(struct entry *from, struct entry *to)
{
    entry_enter_window(from);
    entry_enter_window(to);
    struct context_counters recent = from->in[SPAN_RECENT];
    recent.framed_self_ns = 0; /* these are taken anew */
    recent.framed_count = 0;
    context_counters_add(&to->in[SPAN_RECENT], &recent);
    from->in[SPAN_RECENT] = (struct context_counters){0};
    span_buckets_move(from->histogram.buckets[SPAN_RECENT], SPAN_RECENT, &from->histogram,
                      &to->histogram);
    from->successor = to;
}

void context_move(const struct reading *reading, const struct context *context)
{
    struct context_taken *taken = taken_of(reading, context);
    struct entry *from = taken->entry;
    taken->entry = NULL;
    struct entry *to = from || !context->site ? entry_for(reading, context) : NULL;
    struct context_counters moved = {
        .calls = {taken->count, (double)taken->sum_ns, clock_ns(context_min(context)),
                  clock_ns(context_max(context)), NULL},
        .self_ns = (double)taken->self_ns,
        .suspended_ns = (double)taken->suspended_ns,
        .suspended_self_ns = (double)taken->suspended_self_ns,
    };
    bool only_framed = reading->has_gaps && !context->site; /* and that is taken anew */
    if (to && !only_framed)
        context_counters_add(&to->in[SPAN_RUN], &moved);
    if (to && !only_framed && !from && taken->window == aggregate.window) {
        entry_enter_window(to);
        to->in[SPAN_RECENT].self_ns += (double)taken->recent_ns;
    }
    if (from && to) {
        from->users = saturating_sub(from->users, 1);
        from->open_suspensions -= taken->open_suspensions;
        to->open_suspensions += taken->open_suspensions;
        context_mark_dirty((struct context *)context); /* to take its framed part anew */
        context_counters_subtract(&from->in[SPAN_RUN], &moved);
        if (from->group->kind != GROUP_DISSOLVED)
            entry_remove_framed(from, taken->framed_self_ns, taken->framed_count);
        span_buckets_move(taken->buckets, SPAN_RUN, &from->histogram, &to->histogram);
        if (!from->users)
            vacate(from, to);
    }
    taken->framed_self = taken->framed_count = taken->framed_self_ns = taken->self_in_fibers = 0;
}
