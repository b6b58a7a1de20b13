/* Adds to the ledger what one thread has counted since the last time.
 *
 * The thread does not wait, so two of its counters may be read a call apart. Each is taken as the
 * growth since its last reading: nothing is lost, and nothing goes backwards. */
#include "libprof/collect/harvest.h"

#include "libprof/base/loss.h"
#include "libprof/collect/ledger.h"
#include "libprof/measure/attention.h"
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

struct harvest {
    struct thread *thread;
    struct group *group;
    struct loop *loop;
    bool saw_first_mark;
    struct innermost innermost;
};

static uint64_t take_growth(uint64_t *taken, uint64_t value)
{
    uint64_t growth = clock_between(*taken, value);
    *taken += growth;
    return growth;
}

static struct innermost read_innermost(const struct thread *thread)
{
    /* The time first: if the thread is then between events, its next comes after this. */
    uint64_t now = clock_profile_time(), last = ACQUIRE(thread->hot.last), mark;
    const struct prof_open *top = ACQUIRE(thread->hot.top);
    if ((uintptr_t)top & THREAD_HELD || ACQUIRE(thread->state) != THREAD_LIVE)
        return (struct innermost){0};
    const struct context *context = open_context(top);
    uint64_t since = last - ACQUIRE(thread->run.offset);
    if (thread_orphaned(thread, top))
        now = LOAD(thread->run.orphaned_at);
    /* An end on its way from the fast path to the library has already happened. */
    uint64_t ended_at = clock_facts.is_counter ? ACQUIRE(thread->hot.ended_at) : 0;
    if (ended_at && !clock_between(ended_at, last))
        now = since + (ended_at - last);
    uint64_t self = ACQUIRE(context->hot.self);
    if (ACQUIRE(thread->hot.top) != top || ACQUIRE(thread->hot.last) != last)
        return (struct innermost){0};

    uint64_t pending = clock_between(since, now);
    uint64_t before = attention_first_mark(&mark) ? clock_between(since, mark) : pending;
    uint64_t after = clock_between(ledger.last_mark, now);
    return (struct innermost){context, self + pending, pending, before,
                              after < pending ? after : pending};
}

/* Binds the callers first. A worker's time outside scopes is no row, so its root has no entry. */
static struct entry *entry_for(const struct harvest *harvest, struct context *context)
{
    if (!context->site && !harvest->group->marks_frames)
        return NULL;
    while (!context->taken.entry) {
        struct context *next = context;
        while (next->site && next->caller->site && !next->caller->taken.entry)
            next = next->caller;
        struct entry *caller = next->site && next->caller->site ? next->caller->taken.entry : NULL;
        struct entry *entry = ledger_entry(harvest->group, caller, next->path, context_idle(next));
        if (!entry)
            return NULL;
        entry->users++;
        entry->born = next->born < entry->born ? next->born : entry->born;
        next->taken.entry = entry;
    }
    return context->taken.entry;
}

static void take_buckets(struct thread *thread, struct buckets *from, struct buckets **taken,
                         struct tally *to)
{
    if (!from || !tally_cover(to, buckets_range(from)))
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

static struct durations take_calls(const struct harvest *harvest, struct context *context,
                                   struct entry *entry)
{
    /* If a call ends meanwhile, read again: the next is unlikely to, unless calls are so many that
     * one makes no difference. */
    uint64_t count, sum;
    int tries = TRIES;
    do {
        count = ACQUIRE(context->hot.count);
        sum = ACQUIRE(context->hot.sum);
        if (count != context->taken.count)
            take_buckets(harvest->thread, ACQUIRE(context->buckets), &context->taken.buckets,
                         &entry->tally);
    } while (ACQUIRE(context->hot.count) != count && --tries);
    entry->tally.histogram_lost |= LOAD(context->histogram_lost);
    if (count == context->taken.count)
        return (struct durations){0};
    return (struct durations){
        .count = take_growth(&context->taken.count, count),
        .sum_ns = (double)clock_ns(take_growth(&context->taken.sum, sum)),
        .min_ns = clock_ns(LOAD(context->min)),
        .max_ns = clock_ns(LOAD(context->max)),
    };
}

static void take_framed(const struct harvest *harvest, struct context *context,
                        struct context_counters *growth)
{
    struct context_taken *taken = &context->taken;
    struct innermost open =
        context == harvest->innermost.context ? harvest->innermost : (struct innermost){0};
    uint64_t self, count = 0;
    if (harvest->loop) {
        self = LOAD(context->framed_self);
        count = LOAD(context->framed_count);
    } else if (harvest->saw_first_mark) {
        self = clock_between(LOAD(context->marked_self) + open.after_marks, taken->self);
        count = clock_between(LOAD(context->marked_count), taken->count);
    } else {
        self = clock_between(open.before_marks + open.after_marks, open.uncharged);
    }
    uint64_t self_ns = clock_ns(take_growth(&taken->framed_self, self));
    count = take_growth(&taken->framed_count, count);
    taken->framed_self_ns += self_ns;
    if (harvest->loop) {
        growth->framed_self_ns = (double)self_ns;
        growth->framed_count = count;
    } else {
        entry_add_unsettled(taken->entry, self_ns, count);
    }
}

static void take_tagged(struct thread *thread, struct context *context, struct entry *entry)
{
    const uint64_t *by_tag = ACQUIRE(context->self_by_tag);
    size_t bytes = TAG_SLOTS * sizeof *by_tag;
    if (!by_tag)
        return;
    if (!context->taken.self_by_tag)
        context->taken.self_by_tag = arena_take(&thread->tree.arena, BUDGET_COUNTERS, bytes);
    if (!entry->self_ns_by_tag)
        entry->self_ns_by_tag = arena_take(&ledger.histogram_arena, BUDGET_COUNTERS, bytes);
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
        ledger.clock_reads[span] += reads;
}

static void take_context(const struct harvest *harvest, struct context *context)
{
    struct context_taken *taken = &context->taken;
    bool innermost = harvest->innermost.context && context == harvest->innermost.context;
    uint64_t self = innermost ? harvest->innermost.self : LOAD(context->hot.self);
    struct context_counters growth = {.self_ns = (double)clock_ns(take_growth(&taken->self, self))};
    taken->self_ns += growth.self_ns;
    struct entry *entry = entry_for(harvest, context);
    if (!entry) {
        ADD(losses[LOSS_CALLS], take_growth(&taken->count, LOAD(context->hot.count)));
        return;
    }
    entry_enter_window(entry);
    growth.calls = take_calls(harvest, context, entry);
    taken->sum_ns += growth.calls.sum_ns;
    take_framed(harvest, context, &growth);
    take_tagged(harvest->thread, context, entry);
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        context_counters_add(&entry->in[span], &growth);
    count_clock_reads(2 * growth.calls.count);
}

/* An open scope gathers time without marking its card. */
static void take_open(const struct harvest *harvest)
{
    const struct context *previous = NULL;
    for (const struct prof_open *open = harvest->thread->stack, *top = thread_top(harvest->thread);
         open <= top; open++) {
        struct context *context = open_context(open);
        if (context != previous)
            take_context(harvest, context);
        previous = context;
    }
}

static void take_marked(const struct harvest *harvest)
{
    for (struct deck *deck = ACQUIRE(harvest->thread->tree.first_deck); deck;
         deck = ACQUIRE(deck->next)) {
        for (size_t word = 0; word < COUNT_OF(deck->cards.words); word++) {
            if (!LOAD(deck->cards.words[word]))
                continue;
            for (size_t card = 8 * word; card < 8 * word + 8; card++)
                if (LOAD(deck->cards.each[card]) && EXCHANGE(deck->cards.each[card], 0))
                    take_context(harvest, ACQUIRE(deck->contexts[card]));
        }
    }
}

static void take_frames(const struct harvest *harvest)
{
    struct loop *loop = harvest->loop;
    struct group *group = harvest->group;
    struct frame_totals *taken = &loop->taken.totals;
    uint64_t count = take_growth(&taken->count, ACQUIRE(loop->totals.count));
    if (!count)
        return;
    struct durations work = {
        count, (double)clock_ns(take_growth(&taken->work, LOAD(loop->totals.work))),
        clock_ns(LOAD(loop->totals.min_work)), clock_ns(LOAD(loop->totals.max_work)), NULL};
    double length_ns = (double)clock_ns(take_growth(&taken->length, LOAD(loop->totals.length)));
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        frame_counters_add(&group->frames[span], &(struct frame_counters){work, length_ns});
    take_buckets(harvest->thread, ACQUIRE(loop->buckets), &loop->taken.buckets, &group->tally);
    count_clock_reads(4 * count);

    for (size_t slot = 0; slot < TAG_SLOTS; slot++) {
        struct tag_sums *sum = &group->by_tag[slot];
        struct tag_totals *before = &loop->taken.by_tag[slot];
        sum->frames += take_growth(&before->frames, LOAD(loop->by_tag[slot].frames));
        sum->work_ns += (double)clock_ns(take_growth(&before->work, LOAD(loop->by_tag[slot].work)));
        take_growth(&sum->max_work_ns, clock_ns(LOAD(loop->by_tag[slot].max_work)));
    }
    take_growth(&ledger.last_mark, LOAD(loop->frame_start) - LOAD(harvest->thread->run.offset));
}

static void take_slow_frames(const struct harvest *harvest)
{
    static struct slow_log copy; /* too large for the stack of a thread that is ending */
    uint64_t sequence = ACQUIRE(harvest->loop->slow_sequence);
    if (sequence == harvest->loop->taken.slow_sequence || !slow_frames_read(harvest->loop, &copy))
        return;
    harvest->loop->taken.slow_sequence = sequence;
    for (size_t i = 0; i < copy.count; i++) {
        copy.frames[i].group = harvest->group->index;
        slow_log_offer(&ledger.slow, &copy.frames[i]);
    }
}

static void move_buckets(struct buckets *moved, struct tally *from, struct tally *to)
{
    to->histogram_lost |= from->histogram_lost;
    if (!moved || from->histogram_lost)
        return;
    bool room = tally_cover(to, buckets_range(moved));
    for (unsigned bucket = moved->first; bucket < moved->end; bucket++) {
        *buckets_at(from->buckets[SPAN_RUN], bucket) -= *buckets_at(moved, bucket);
        if (room)
            *buckets_at(to->buckets[SPAN_RUN], bucket) += *buckets_at(moved, bucket);
    }
}

/* Takes `amount` from the first of two counters, and the rest from the second. */
static void withdraw(uint64_t amount, uint64_t *first, uint64_t *second)
{
    *second -= clock_between(*first, amount);
    *first = clock_between(amount, *first);
}

/* A thread is found to be a loop only at its first mark. What it did before then moves with it. */
static void move_context(const struct harvest *harvest, struct context *context)
{
    struct context_taken *taken = &context->taken;
    struct entry *from = taken->entry;
    taken->entry = NULL;
    struct entry *to = from || !context->site ? entry_for(harvest, context) : NULL;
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
        move_buckets(taken->buckets, &from->tally, &to->tally);
    }
    taken->framed_self = taken->framed_count = taken->framed_self_ns = 0;
}

static bool join_group(struct harvest *harvest)
{
    struct thread_run *run = &harvest->thread->run;
    struct group *before = run->group;
    if (!before || before->marks_frames != (harvest->loop != NULL))
        run->group = ledger_group(run->name, harvest->loop != NULL);
    harvest->group = run->group;
    if (!run->group) {
        run->group = before;
        return false;
    }
    if (harvest->loop && harvest->loop->first_mark < run->group->first_mark)
        run->group->first_mark = harvest->loop->first_mark;
    if (before && before != run->group)
        CONTEXT_FOR_EACH(context, &harvest->thread->tree)
    move_context(harvest, context);
    return true;
}

void harvest_thread(struct thread *thread)
{
    struct harvest harvest = {.thread = thread, .loop = ACQUIRE(thread->run.loop)};
    if (!join_group(&harvest))
        return;

    /* If a frame ends meanwhile, go again, so that frames and their parts land in one window. */
    for (int tries = TRIES; tries--;) {
        uint64_t sequence = harvest.loop ? ACQUIRE(harvest.loop->sequence) : 0;
        harvest.saw_first_mark = ACQUIRE(thread->run.saw_first_mark);
        harvest.innermost = read_innermost(thread);
        take_open(&harvest);
        take_marked(&harvest);
        if (!harvest.loop)
            return;
        take_frames(&harvest);
        if (sequence % 2 == 0 && ACQUIRE(harvest.loop->sequence) == sequence)
            break;
    }
    take_slow_frames(&harvest);
}
