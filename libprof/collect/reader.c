/* Adds to the aggregate what one thread has counted since the last time.
 *
 * The thread does not wait, so two of its counters may be read a call apart. Each is taken as the
 * growth since its last reading: nothing is lost, and nothing goes backwards. */
#include "libprof/collect/reader.h"

#include "libprof/base/loss.h"
#include "libprof/collect/aggregate.h"
#include "libprof/measure/resync.h"
#include "libprof/measure/slow_frame.h"

enum {
    TRIES = 3
};

/* The innermost open scope, with the time that it has not yet been charged. */
struct innermost {
    const struct context *context; /* NULL if the thread is too busy for that to matter */
    uint64_t self, uncharged;
    uint64_t before_marks, after_marks; /* its parts before the first mark and after the last */
};

struct reading {
    struct thread *thread;
    struct group *group;
    struct loop *loop;
    bool saw_first_mark;
    struct innermost innermost;
};

static uint64_t take_growth(uint64_t *taken, uint64_t value)
{
    uint64_t growth = saturating_sub(value, *taken);
    *taken += growth;
    return growth;
}

static struct innermost read_innermost(const struct thread *thread)
{
    /* The time first: if the thread is then between events, its next comes after this. */
    uint64_t now = clock_profile_time(), last = LOAD_ACQUIRE(thread->hot.last), mark;
    const struct prof_open *top = LOAD_ACQUIRE(thread->hot.top);
    if ((uintptr_t)top & THREAD_HELD || LOAD_ACQUIRE(thread->state) != THREAD_LIVE)
        return (struct innermost){0};
    const struct context *context = open_context(top);
    uint64_t since = last - LOAD_ACQUIRE(thread->run.offset);
    if (thread_orphaned(thread, top))
        now = LOAD(thread->run.orphaned_at);
    /* An end on its way from the fast path to the library has already happened. */
    uint64_t ended_at = clock_facts.is_counter ? LOAD_ACQUIRE(thread->hot.ended_at) : 0;
    if (ended_at && !saturating_sub(last, ended_at))
        now = since + (ended_at - last);
    uint64_t self = LOAD_ACQUIRE(context->hot.self);
    if (LOAD_ACQUIRE(thread->hot.top) != top || LOAD_ACQUIRE(thread->hot.last) != last)
        return (struct innermost){0};

    uint64_t pending = saturating_sub(now, since);
    uint64_t before = resync_first_mark(&mark) ? saturating_sub(mark, since) : pending;
    uint64_t after = saturating_sub(now, aggregate.last_mark);
    return (struct innermost){context, self + pending, pending, before,
                              after < pending ? after : pending};
}

/* Binds the callers first. A worker's time outside scopes is no row, so its root has no entry. */
static struct entry *entry_for(const struct reading *reading, struct context *context)
{
    if (!context->site && !reading->group->marks_frames)
        return NULL;
    while (!context->taken.entry) {
        struct context *next = context;
        while (next->site && next->caller->site && !next->caller->taken.entry)
            next = next->caller;
        struct entry *caller = next->site && next->caller->site ? next->caller->taken.entry : NULL;
        struct entry *entry =
            aggregate_entry(reading->group, caller, next->path, context_idle(next));
        if (!entry)
            return NULL;
        entry->users++;
        entry->born = next->born < entry->born ? next->born : entry->born;
        next->taken.entry = entry;
    }
    return context->taken.entry;
}

static void take_buckets(struct thread *thread, struct buckets *from, struct buckets **taken,
                         struct span_buckets *to)
{
    if (!from || !span_buckets_cover(to, buckets_range(from)))
        return;
    if (!buckets_cover(taken, buckets_range(from), &thread->tree.arena)) {
        to->histogram_lost = true;
        return;
    }
    for (unsigned bucket = from->first; bucket < from->end; bucket++) {
        uint64_t growth = take_growth(buckets_at(*taken, bucket), LOAD(*buckets_at(from, bucket)));
        for (enum span span = SPAN_RUN; growth && span < SPAN_COUNT; span++)
            *buckets_at(to->buckets[span], bucket) += growth;
    }
}

static struct durations take_calls(const struct reading *reading, struct context *context,
                                   struct entry *entry)
{
    /* If a call ends meanwhile, read again: the next is unlikely to, unless calls are so many that
     * one makes no difference. */
    uint64_t count, sum;
    int tries = TRIES;
    do {
        count = LOAD_ACQUIRE(context->hot.count);
        sum = LOAD_ACQUIRE(context->hot.sum);
        if (count != context->taken.count)
            take_buckets(reading->thread, LOAD_ACQUIRE(context->buckets), &context->taken.buckets,
                         &entry->histogram);
    } while (LOAD_ACQUIRE(context->hot.count) != count && --tries);
    entry->histogram.histogram_lost |= LOAD(context->histogram_lost);
    if (count == context->taken.count)
        return (struct durations){0};
    return (struct durations){
        .count = take_growth(&context->taken.count, count),
        .sum_ns = (double)clock_ns(take_growth(&context->taken.sum, sum)),
        .min_ns = clock_ns(LOAD(context->min)),
        .max_ns = clock_ns(LOAD(context->max)),
    };
}

static void take_framed(const struct reading *reading, struct context *context,
                        struct context_counters *growth)
{
    struct context_taken *taken = &context->taken;
    struct innermost open =
        context == reading->innermost.context ? reading->innermost : (struct innermost){0};
    uint64_t self, count = 0;
    if (reading->loop) {
        self = LOAD(context->framed_self);
        count = LOAD(context->framed_count);
    } else if (reading->saw_first_mark) {
        self = saturating_sub(taken->self, LOAD(context->marked_self) + open.after_marks);
        count = saturating_sub(taken->count, LOAD(context->marked_count));
    } else {
        self = saturating_sub(open.uncharged, open.before_marks + open.after_marks);
    }
    uint64_t self_ns = clock_ns(take_growth(&taken->framed_self, self));
    count = take_growth(&taken->framed_count, count);
    taken->framed_self_ns += self_ns;
    if (reading->loop) {
        growth->framed_self_ns = (double)self_ns;
        growth->framed_count = count;
    } else {
        entry_add_unsettled(taken->entry, self_ns, count);
    }
}

static void take_tagged(struct thread *thread, struct context *context, struct entry *entry)
{
    const uint64_t *by_tag = LOAD_ACQUIRE(context->self_by_tag);
    size_t bytes = TAG_SLOTS * sizeof *by_tag;
    if (!by_tag)
        return;
    if (!context->taken.self_by_tag)
        context->taken.self_by_tag = arena_take(&thread->tree.arena, BUDGET_COUNTERS, bytes);
    if (!entry->self_ns_by_tag)
        entry->self_ns_by_tag = arena_take(&aggregate.histogram_arena, BUDGET_COUNTERS, bytes);
    uint64_t *taken = context->taken.self_by_tag;
    double *sums = entry->self_ns_by_tag;
    if (!taken || !sums)
        return;
    for (size_t slot = 0; slot < TAG_SLOTS; slot++)
        if (LOAD(by_tag[slot]) != taken[slot])
            sums[slot] += (double)clock_ns(take_growth(&taken[slot], LOAD(by_tag[slot])));
}

static void count_clock_reads(uint64_t reads)
{
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        aggregate.clock_reads[span] += reads;
}

static void take_context(const struct reading *reading, struct context *context)
{
    struct context_taken *taken = &context->taken;
    bool innermost = reading->innermost.context && context == reading->innermost.context;
    uint64_t self = innermost ? reading->innermost.self : LOAD(context->hot.self);
    struct context_counters growth = {.self_ns = (double)clock_ns(take_growth(&taken->self, self))};
    taken->self_ns += growth.self_ns;
    struct entry *entry = entry_for(reading, context);
    if (!entry) {
        ATOMIC_ADD(losses[LOSS_CALLS], take_growth(&taken->count, LOAD(context->hot.count)));
        return;
    }
    entry_enter_window(entry);
    growth.calls = take_calls(reading, context, entry);
    taken->sum_ns += growth.calls.sum_ns;
    take_framed(reading, context, &growth);
    take_tagged(reading->thread, context, entry);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        context_counters_add(&entry->in[span], &growth);
    count_clock_reads(2 * growth.calls.count);
}

/* An open scope gathers time without marking its card. */
static void take_open(const struct reading *reading)
{
    const struct context *previous = NULL;
    for (const struct prof_open *open = reading->thread->stack, *top = thread_top(reading->thread);
         open <= top; open++) {
        struct context *context = open_context(open);
        if (context != previous)
            take_context(reading, context);
        previous = context;
    }
}

static void take_marked(const struct reading *reading)
{
    for (struct deck *deck = LOAD_ACQUIRE(reading->thread->tree.first_deck); deck;
         deck = LOAD_ACQUIRE(deck->next)) {
        for (size_t word = 0; word < COUNT_OF(deck->cards.words); word++) {
            if (!LOAD(deck->cards.words[word]))
                continue;
            for (size_t card = 8 * word; card < 8 * word + 8; card++)
                if (LOAD(deck->cards.each[card]) && EXCHANGE(deck->cards.each[card], 0))
                    take_context(reading, LOAD_ACQUIRE(deck->contexts[card]));
        }
    }
}

static void take_frames(const struct reading *reading)
{
    struct loop *loop = reading->loop;
    struct group *group = reading->group;
    struct frame_totals *taken = &loop->taken.totals;
    uint64_t count = take_growth(&taken->count, LOAD_ACQUIRE(loop->totals.count));
    if (!count)
        return;
    struct durations work = {
        count, (double)clock_ns(take_growth(&taken->work, LOAD(loop->totals.work))),
        clock_ns(LOAD(loop->totals.min_work)), clock_ns(LOAD(loop->totals.max_work)), NULL};
    double length_ns = (double)clock_ns(take_growth(&taken->length, LOAD(loop->totals.length)));
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        frame_counters_add(&group->frames[span], &(struct frame_counters){work, length_ns});
    take_buckets(reading->thread, LOAD_ACQUIRE(loop->buckets), &loop->taken.buckets,
                 &group->histogram);
    count_clock_reads(4 * count);

    for (size_t slot = 0; slot < TAG_SLOTS; slot++) {
        struct tag_sums *sum = &group->by_tag[slot];
        struct tag_totals *before = &loop->taken.by_tag[slot];
        sum->frames += take_growth(&before->frames, LOAD(loop->by_tag[slot].frames));
        sum->work_ns += (double)clock_ns(take_growth(&before->work, LOAD(loop->by_tag[slot].work)));
        take_growth(&sum->max_work_ns, clock_ns(LOAD(loop->by_tag[slot].max_work)));
    }
    take_growth(&aggregate.last_mark, LOAD(loop->frame_start) - LOAD(reading->thread->run.offset));
}

static void take_slow_frames(const struct reading *reading)
{
    static struct slow_log copy; /* too large for the stack of a thread that is ending */
    uint64_t sequence = LOAD_ACQUIRE(reading->loop->slow_sequence);
    if (sequence == reading->loop->taken.slow_sequence || !slow_frames_read(reading->loop, &copy))
        return;
    reading->loop->taken.slow_sequence = sequence;
    for (size_t i = 0; i < copy.count; i++) {
        copy.frames[i].group = reading->group->index;
        slow_log_offer(&aggregate.slow, &copy.frames[i]);
    }
}

static void move_buckets(struct buckets *moved, struct span_buckets *from, struct span_buckets *to)
{
    to->histogram_lost |= from->histogram_lost;
    if (!moved || from->histogram_lost)
        return;
    bool room = span_buckets_cover(to, buckets_range(moved));
    for (unsigned bucket = moved->first; bucket < moved->end; bucket++) {
        *buckets_at(from->buckets[SPAN_RUN], bucket) -= *buckets_at(moved, bucket);
        if (room)
            *buckets_at(to->buckets[SPAN_RUN], bucket) += *buckets_at(moved, bucket);
    }
}

/* Takes `amount` from the first of two counters, and the rest from the second. */
static void withdraw(uint64_t amount, uint64_t *first, uint64_t *second)
{
    *second -= saturating_sub(amount, *first);
    *first = saturating_sub(*first, amount);
}

/* A thread is found to be a loop only at its first mark. What it did before then moves with it. */
static void move_context(const struct reading *reading, struct context *context)
{
    struct context_taken *taken = &context->taken;
    struct entry *from = taken->entry;
    taken->entry = NULL;
    struct entry *to = from || !context->site ? entry_for(reading, context) : NULL;
    struct context_counters moved = {
        .calls = {taken->count, taken->sum_ns, clock_ns(LOAD(context->min)),
                  clock_ns(LOAD(context->max)), NULL},
        .self_ns = taken->self_ns,
    };
    if (to)
        context_counters_add(&to->in[SPAN_RUN], &moved);
    if (from && to) {
        struct context_counters *run = &from->in[SPAN_RUN];
        from->users--;
        context_counters_subtract(run, &moved);
        from->unsettled_self_ns -= (double)taken->framed_self_ns;
        if (from->unsettled_self_ns < 0) {
            run->framed_self_ns += from->unsettled_self_ns;
            from->unsettled_self_ns = 0;
        }
        withdraw(taken->framed_count, &from->unsettled_count, &run->framed_count);
        move_buckets(taken->buckets, &from->histogram, &to->histogram);
    }
    taken->framed_self = taken->framed_count = taken->framed_self_ns = 0;
}

static bool join_group(struct reading *reading)
{
    struct thread_run *run = &reading->thread->run;
    struct group *before = run->group;
    if (!before || before->marks_frames != (reading->loop != NULL))
        run->group = aggregate_group(run->name, reading->loop != NULL);
    reading->group = run->group;
    if (!run->group) {
        run->group = before;
        return false;
    }
    if (reading->loop && reading->loop->first_mark < run->group->first_mark)
        run->group->first_mark = reading->loop->first_mark;
    if (before && before != run->group)
        CONTEXT_FOR_EACH (context, &reading->thread->tree)
            move_context(reading, context);
    return true;
}

void reader_read_thread(struct thread *thread)
{
    struct reading reading = {.thread = thread, .loop = LOAD_ACQUIRE(thread->run.loop)};
    if (!join_group(&reading))
        return;

    /* If a frame ends meanwhile, go again, so that frames and their parts land in one window. */
    for (int tries = TRIES; tries--;) {
        uint64_t sequence = reading.loop ? LOAD_ACQUIRE(reading.loop->sequence) : 0;
        reading.saw_first_mark = LOAD_ACQUIRE(thread->run.saw_first_mark);
        reading.innermost = read_innermost(thread);
        take_open(&reading);
        take_marked(&reading);
        if (!reading.loop)
            return;
        take_frames(&reading);
        if (sequence % 2 == 0 && LOAD_ACQUIRE(reading.loop->sequence) == sequence)
            break;
    }
    take_slow_frames(&reading);
}
