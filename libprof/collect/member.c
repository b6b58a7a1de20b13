/* Any thread of a pool may get a few dear requests in a row. So one that is far above the others is
 * a candidate only once that cannot be chance, given how often they have such frames too.
 *
 * Where several threads are sick, they raise the others' mean and hide each other. So each is also
 * compared with the best of the light members: those that do the same job in far less time. But
 * only if at least half are light, since a few may just have easier clients. */
#include "libprof/collect/member.h"

#include "libprof/collect/group.h"
#include "protocol/containers/utf8.h"

#include <math.h>
#include <sys/param.h>

#define LEAST_SHARE 2e-3 /* so that two hitches prove nothing, however rare */
#define UNLIKE 1.5       /* times the usual, or as far below it */
#define ALIKE 0.8        /* of the pool's calls in a frame, or of its frames' length */
#define PROOF 13.8       /* a chance of one in a million */

enum {
    FAR_ABOVE = 3, /* times: a little under what makes a loop sick */
    LEAST_OTHERS_FRAMES = 16,
    BEST_KEPT_WINDOWS = 4,

    /* Where the others have had a few such frames too, they may come in bursts of up to so long. */
    FEW_FRAMES = 3,
    BURST_MS = 3000,
};

/* Of all but one thread's part, which is in nanoseconds. 0 if there are none. */
static double mean_without(const struct durations *all, struct counts part)
{
    uint64_t count = saturating_sub(all->count, part.count);
    return count ? MAX(all->sum_ns - (double)part.self, 0) / (double)count : 0;
}

static struct counts part_of(const struct loop_taken *taken)
{
    return (struct counts){clock_ns(taken->totals.work), taken->totals.count};
}

static bool has_best(const struct group *group)
{
    const struct member *best = &group->best_member;
    return best->tid && aggregate.window - best->window <= BEST_KEPT_WINDOWS &&
           2 * group->light_members >= group->threads_ever - group->threads_ended;
}

/* What the best member would take for a frame whose requests usually take so long. */
static double best_work_ns(const struct group *group, double usual_ns)
{
    const struct member *best = &group->best_member;
    if (!has_best(group))
        return INFINITY;
    return (double)best->work_ns * (best->usual_ns ? usual_ns / (double)best->usual_ns : 1);
}

static double late_usual_ns(const struct late_frames *late)
{
    return late->count > 0 ? late->usual_ns / late->count : 0;
}

static bool is_sound(const struct member *member)
{
    return (double)member->work_ns < UNLIKE * (double)member->usual_ns;
}

static uint64_t count_in(const struct buckets *buckets, unsigned bucket)
{
    bool covered = buckets && bucket >= buckets->first && bucket < buckets->end;
    return covered ? LOAD(buckets->counts[bucket - buckets->first]) : 0;
}

/* A connection may keep a heavy tenant on one thread. So its latest requests nearly all have a tag
 * that most others lack, and take what that tag takes: elsewhere, or else so far on this thread. */
static bool is_due_to_tag(const struct group *group, const struct loop *loop,
                          const struct loop_taken *taken)
{
    uint64_t count = LOAD(loop->totals.count) - taken->totals.count;
    uint64_t others = saturating_sub(group->frames[SPAN_RUN].work.count, taken->totals.count);
    double ns = (double)clock_ns(LOAD(loop->totals.work) - taken->totals.work) / (double)count;
    for (size_t slot = 0; group->kind == GROUP_REQUESTS && slot < TAG_SLOTS; slot++) {
        const struct tag_totals *read = &taken->by_tag[slot], *own = &loop->by_tag[slot];
        uint64_t frames = LOAD(own->frames),
                 elsewhere = saturating_sub(group->by_tag[slot].frames, read->frames);
        if (10 * (frames - read->frames) < 9 * count || 2 * elsewhere > others)
            continue;
        double usual_ns =
            elsewhere >= LEAST_OTHERS_FRAMES
                ? (group->by_tag[slot].work_ns - (double)clock_ns(read->work)) / (double)elsewhere
                : (double)clock_ns(LOAD(own->work)) / (double)frames;
        if (ns < UNLIKE * usual_ns)
            return true;
    }
    return false;
}

double member_surprise(const struct group *group, const struct loop *loop,
                       const struct loop_taken *taken)
{
    const struct durations *all = &group->frames[SPAN_RUN].work;
    const struct buckets *own = LOAD_ACQUIRE(loop->work_buckets);
    const struct buckets *of_all = group->work_histogram.buckets[SPAN_RUN];
    uint64_t others = saturating_sub(all->count, taken->totals.count);
    if (!others || !own || !of_all || LOAD(loop->totals.count) < 2 ||
        is_due_to_tag(group, loop, taken))
        return 0;
    double unread = (double)(LOAD(loop->totals.count) - taken->totals.count), most = 0;
    double healthy_ns =
        fmin(mean_without(all, part_of(taken)), best_work_ns(group, late_usual_ns(&taken->late)));
    unsigned first = histogram_bucket((uint64_t)(FAR_ABOVE * healthy_ns));
    uint64_t since = MAX(taken->late.last_end, loop->first_start);
    double bursts =
        (double)clock_ns(saturating_sub(LOAD(loop->last_end), since)) / NS_PER_MS / BURST_MS;
    uint64_t own_longer = 0, others_longer = 0;
    for (unsigned bucket = MAX(own->end, of_all->end); bucket-- > first;) {
        uint64_t read = count_in(taken->work_buckets, bucket);
        uint64_t added = saturating_sub(count_in(own, bucket), read);
        own_longer += added;
        others_longer += saturating_sub(count_in(of_all, bucket), read);
        double chance = MAX((double)(others_longer + 1) / (double)(others + 1), LEAST_SHARE);
        double surprise =
            added ? histogram_surprise(fmin((double)own_longer, unread), unread, chance) : 0;
        most = fmax(most, others_longer < FEW_FRAMES ? surprise : fmin(surprise, bursts * PROOF));
    }
    return most;
}

static void add_late(struct late_frames *late, const struct loop *loop,
                     const struct durations *growth)
{
    if (late->window != aggregate.window) {
        late->window = aggregate.window;
        late->count /= 2;
        late->work_ns /= 2;
        late->usual_ns /= 2;
        late->recent = (struct counts){0};
    }
    late->count += (double)growth->count;
    late->work_ns += growth->sum_ns;
    late->usual_ns += (double)clock_ns(take_growth(&late->usual_taken, LOAD(loop->usual_work)));
    late->last_end = LOAD(loop->last_end);
    late->recent.count += growth->count;
    late->recent.self += (uint64_t)growth->sum_ns;
}

/* An idle thread's frames are light because they make fewer calls, and an empty room's leave the
 * others their pace. */
static bool does_the_same_job(const struct group *group, const struct thread *thread,
                              const struct frame_totals *own)
{
    const struct frame_counters *all = &group->frames[SPAN_RUN];
    double share = (double)own->count / (double)all->work.count, calls = 0, all_calls = 0;
    if (2 * own->paced >= own->count &&
        (double)clock_ns(own->length) >= ALIKE * share * all->length_ns)
        return false;
    uint32_t count = LOAD_ACQUIRE(thread->tree.count);
    CONTEXTS_IN (context, LOAD_ACQUIRE(thread->tree.all), count)
        calls += context_idle(context) ? 0 : (double)LOAD(context->count);
    for (const struct entry *entry = group->entries; entry; entry = entry->next_in_group)
        all_calls += entry->idle ? 0 : (double)entry->in[SPAN_RUN].calls.count;
    return calls > 0 && calls >= ALIKE * share * all_calls;
}

/* It is taken at its whole run or at its latest frames, whichever are heavier. */
static void update_best(struct group *group, const struct thread *thread, struct loop_taken *taken,
                        struct member own)
{
    const struct durations *all = &group->frames[SPAN_RUN].work;
    struct counts run = own.in[SPAN_RUN];
    double usual_ns = own.usual_ns ? (double)own.usual_ns : mean_without(all, run);
    double run_ns = own.usual_ns ? usual_ns * (double)taken->totals.work /
                                       (double)MAX(taken->late.usual_taken, 1)
                                 : (double)run.self / (double)run.count;
    own.work_ns = MAX(own.work_ns, (uint64_t)run_ns);
    if (own.tid == group->best_member.tid)
        group->best_member = (struct member){0};
    bool has_its_share =
        run.count >= LEAST_OTHERS_FRAMES && 2 * run.count * group->slots.count >= all->count;
    bool is_light = has_its_share && UNLIKE * (double)own.work_ns < usual_ns &&
                    (own.usual_ns || does_the_same_job(group, thread, &taken->totals));
    group->light_members += (uint64_t)is_light - taken->late.is_light;
    taken->late.is_light = is_light;
    if (is_light && (double)own.work_ns < best_work_ns(group, usual_ns))
        group->best_member = own;
}

void member_leave(struct group *group, const struct thread *thread, const struct loop_taken *taken)
{
    group->light_members -= taken->late.is_light;
    group->worst_member.has_ended |= group->worst_member.tid == LOAD(thread->run.tid);
}

/* One that has ended stays the worst only against others that have. */
void member_update(struct group *group, const struct thread *thread, const struct loop *loop,
                   struct loop_taken *taken, const struct durations *growth, double surprise)
{
    struct late_frames *late = &taken->late;
    add_late(late, loop, growth);
    if (taken->totals.count < 2)
        return;
    struct member *worst = &group->worst_member;
    struct member own = {.tid = LOAD(thread->run.tid),
                         .work_ns = (uint64_t)(late->work_ns / late->count),
                         .usual_ns = (uint64_t)late_usual_ns(late),
                         .in = {[SPAN_RUN] = part_of(taken), [SPAN_RECENT] = late->recent},
                         .window = late->window};
    update_best(group, thread, taken, own);
    double usual_ns = mean_without(&group->frames[SPAN_RUN].work, own.in[SPAN_RUN]);
    usual_ns = usual_ns > 0 ? usual_ns : (double)clock_ns(group_usual(group).work);
    bool is_far_above = (double)own.work_ns > FAR_ABOVE * usual_ns;
    bool is_suspect = (is_far_above && !is_sound(&own)) ||
                      (double)own.work_ns > FAR_ABOVE * best_work_ns(group, (double)own.usual_ns);
    late->surprise = is_suspect ? late->surprise + surprise : 0;
    own.is_proved = late->surprise >= PROOF;
    if (is_far_above && !own.is_proved) {
        /* It was read before there were others to compare it with. */
        if (own.tid == worst->tid && (double)worst->work_ns > FAR_ABOVE * usual_ns)
            *worst = (struct member){0};
        return;
    }
    bool is_worse =
        own.is_proved != worst->is_proved ? own.is_proved : own.work_ns > worst->work_ns;
    bool replaces = worst->has_ended && LOAD(thread->state) == THREAD_LIVE;
    if (own.tid == worst->tid || is_worse || replaces) {
        utf8_copy(own.name.text, sizeof own.name.text, thread_name(thread));
        *worst = own;
    }
}

/* In a small pool, a sick thread makes most of the loop's own mean. And if the others have just
 * become slower too, and not by a hitch, it is the loop that has slowed. */
static double mean_of_all_others(const struct group *group, const struct member *worst)
{
    static struct histogram recent; /* not on the stack of the program's thread */
    const struct durations *all = &group->frames[SPAN_RUN].work;
    if (is_sound(worst))
        return (double)worst->work_ns;
    if (all->count < worst->in[SPAN_RUN].count + LEAST_OTHERS_FRAMES)
        return 0;
    span_buckets_copy(&group->work_histogram, SPAN_RECENT, &recent);
    struct counts own =
        worst->window == aggregate.window ? worst->in[SPAN_RECENT] : (struct counts){0};
    double recent_ns = fmin(mean_without(&group->frames[SPAN_RECENT].work, own),
                            histogram_quantile_ns(&recent, 0.5));
    return fmax(mean_without(all, worst->in[SPAN_RUN]), recent_ns);
}

uint64_t member_others_mean_ns(const struct group *group)
{
    const struct member *worst = &group->worst_member;
    double best_ns = worst->is_proved ? best_work_ns(group, (double)worst->usual_ns) : INFINITY;
    return (uint64_t)fmin(mean_of_all_others(group, worst), best_ns);
}
