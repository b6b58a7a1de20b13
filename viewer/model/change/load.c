/* Bounds what traffic can do to a cost. Each kind of request is taken to cost what it did before,
 * and a scope's time to lie in whichever kinds make the bound widest. */
#include "viewer/model/change/load.h"

#include "protocol/containers/keyed.h"
#include "protocol/wait_name.h"
#include "viewer/base/or_die.h"

#include <math.h>

/* So much of the wall time may go to timers that hide inside other scopes. */
#define TIMER_SHARE 0.01
/* A request that follows a sleep takes up to this much longer than one that follows a request. */
#define WAKE_UP_MS 0.004
#define LEAST_WAKE_UP_RATIO 1.25
#define LEAST_RATE_RATIO 1.1
/* Threads that are so busy may serve no more, however many requests wait. */
#define SATURATED 0.75

struct path_sum {
    uint64_t id;
    double count, ms;
};

/* A kind's time for each unit of the scope's cost, and the part by which its number grew. */
struct kind_growth {
    double ms, growth;
};

typedef ARRAY(struct kind_growth) kind_growths;

static void add_to(struct path_sums *sums, uint64_t id, double count, double ms)
{
    struct path_sum *sum = or_die(keyed_item(&sums->paths, &sums->indexes, id));
    *sum = (struct path_sum){id, sum->count + count, sum->ms + ms};
}

static struct path_sum sum_of(const struct path_sums *sums, uint64_t id)
{
    const uint64_t *index = map_find(&sums->indexes, id);
    return index ? sums->paths.items[*index] : (struct path_sum){0};
}

void load_add_requests(struct load *load, uint64_t id, double count, double ms)
{
    if (!(count > 0))
        return;
    add_to(&load->kinds, id, count, ms);
    load->requests += count;
}

void load_add_suspension(struct load *load, uint64_t id, double count, double ms)
{
    if (count > 0)
        add_to(&load->suspended_kinds, id, count, ms);
}

static bool is_wait(const char *path)
{
    return *path == '/' && name_is_wait(strrchr(path, '/') + 1);
}

void load_add_path(struct load *load, uint64_t id, const char *path, double ms)
{
    if (is_wait(path))
        add_to(&load->waits, id, 0, ms);
}

double load_most_wait_ms(const char *path, double total_ms, double self_ms)
{
    return *path != '/' || is_wait(path) ? total_ms : total_ms - self_ms;
}

static void free_sums(struct path_sums *sums)
{
    array_free(&sums->paths);
    map_free(&sums->indexes);
}

void load_free(struct load *load)
{
    free_sums(&load->kinds);
    free_sums(&load->suspended_kinds);
    free_sums(&load->waits);
}

/* Of an amount for each unit of the scope's cost; NaN if there was none before. */
static double growth(double was, double is, struct loaded_scope before, struct loaded_scope after)
{
    return was > 0 ? is / after.cost.units / (was / before.cost.units) - 1 : NAN;
}

static int least_growth_first(const void *left, const void *right)
{
    const struct kind_growth *a = left, *b = right;
    return (a->growth > b->growth) - (a->growth < b->growth);
}

/* Lays `ms` into the kinds from one end: 1 for the most growth, -1 for the least. Unless all of it
 * is inside requests, it can stay out of the kinds that went the other way. */
static double fill_kinds(const kind_growths *kinds, double ms, int direction, bool all_inside)
{
    double delta_ms = 0;
    for (size_t i = 0; i < kinds->count; i++) {
        const struct kind_growth *kind = &kinds->items[direction < 0 ? i : kinds->count - 1 - i];
        if (!all_inside && kind->growth * direction < 0)
            break;
        delta_ms += fmin(ms, kind->ms) * kind->growth;
        ms -= fmin(ms, kind->ms);
    }
    return delta_ms;
}

static void allow_for_mix(struct allowance *allowance, bool all_inside, const struct path_sums *was,
                          const struct path_sums *is, struct loaded_scope before,
                          struct loaded_scope after)
{
    kind_growths kinds = {0};
    ARRAY_FOR_EACH (kind, &was->paths) {
        double count = sum_of(is, kind->id).count;
        *or_die(array_push(&kinds)) = (struct kind_growth){
            kind->ms / before.cost.units, growth(kind->count, count, before, after)};
    }
    array_sort(&kinds, least_growth_first);
    double ms = cost_mean_ms(before.cost);
    allowance->low_ms += fill_kinds(&kinds, ms, -1, all_inside);
    allowance->high_ms += fill_kinds(&kinds, ms, 1, all_inside);
    array_free(&kinds);

    ARRAY_FOR_EACH (kind, &is->paths)
        if (sum_of(was, kind->id).count == 0)
            allowance->high_ms += kind->ms / after.cost.units;
}

/* Outside requests, a scope is called for each request, for each turn of a loop, by the clock or
 * once in a run. So its calls may grow as far as one of those did. Where there are frames, what
 * runs at start-up is known, and goes by its calls. Where there are none, any scope with fewer
 * calls than requests may be called once a turn. */
static void allow_for_calls(struct allowance *allowance, struct loaded_scope before,
                            struct loaded_scope after)
{
    const struct load *was = before.load, *is = after.load;
    double clock = growth(was->wall_ms, is->wall_ms, before, after);
    double calls = growth(before.calls, after.calls, before, after);
    bool is_batched = fmin(before.calls / before.cost.units, after.calls / after.cost.units) < 1;
    double turns =
        was->frames == 0 && is_batched ? calls : growth(was->frames, is->frames, before, after);
    double runs = was->frames > 0 ? NAN : growth(was->runs, is->runs, before, after);
    double least = fmin(fmin(clock, turns), fmin(runs, 0));
    double most = fmax(fmax(clock, turns), fmax(runs, 0));

    double ms = cost_mean_ms(before.cost);
    double timers_ms = clock * fmin(ms, TIMER_SHARE * was->wall_ms / before.cost.units);
    allowance->low_ms += fmin(fmin(ms * fmax(calls, least), timers_ms), 0);
    allowance->high_ms += fmax(fmax(ms * fmin(calls, most), timers_ms), 0);
}

/* For each request. The calls outside requests stand for the frames where none are marked. */
static double wake_ups(const struct load *load)
{
    return (load->frames > 0 ? load->frames : load->outer_calls) / load->requests;
}

/* A client that sends fewer requests at a time makes more of them run on cold caches. */
static double by_wake_ups(struct loaded_scope before, struct loaded_scope after)
{
    double ratio = wake_ups(after.load) / wake_ups(before.load);
    double ms = WAKE_UP_MS * (before.calls > 0 ? fmin(before.calls / before.cost.units, 1) : 1);
    if (ratio > LEAST_WAKE_UP_RATIO)
        return ms;
    return ratio < 1 / LEAST_WAKE_UP_RATIO ? -ms : 0;
}

static double rate_ratio(struct loaded_scope one, struct loaded_scope other)
{
    if (cost_unit(one.cost) != PER_REQUEST || !(other.load->requests > 0))
        return NAN;
    return one.load->requests / one.load->served_ms /
           (other.load->requests / other.load->served_ms);
}

/* It has more requests a second: in all, or in the replicas that take most of them. */
static bool is_busier(struct loaded_scope one, struct loaded_scope other)
{
    return rate_ratio(one, other) * fmax(one.load->crowding, 1) > LEAST_RATE_RATIO;
}

/* The more requests a second, the more they wait for each other, with no bound. A scope can have
 * grown by what those waits did. */
static double by_contention(struct loaded_scope quiet, struct loaded_scope busy)
{
    const struct load *less = quiet.load, *more = busy.load;
    if (!is_busier(busy, quiet))
        return 0;
    double ms = 0;
    ARRAY_FOR_EACH (wait, &more->waits.paths)
        ms +=
            fmax(wait->ms - sum_of(&less->waits, wait->id).ms * more->requests / less->requests, 0);
    double most_ms = busy.most_wait_ms / busy.cost.units - quiet.most_wait_ms / quiet.cost.units;
    return fmin(ms / busy.cost.units, fmax(most_ms, 0));
}

struct allowance load_allows(enum exposure exposure, struct loaded_scope before,
                             struct loaded_scope after)
{
    struct allowance allowance = {.verdict = VERDICT_LOAD};
    if (!(before.cost.units > 0 && after.cost.units > 0))
        return allowance;
    if (exposure != EXPOSED_TO_NOTHING)
        allow_for_mix(&allowance, exposure == EXPOSED_TO_MIX, &before.load->kinds,
                      &after.load->kinds, before, after);
    if (exposure == EXPOSED_TO_TRAFFIC)
        allow_for_calls(&allowance, before, after);
    else if (cost_unit(before.cost) == PER_REQUEST)
        allowance.cold_ms = by_wake_ups(before, after);
    if (exposure != EXPOSED_TO_TRAFFIC && allowance.cold_ms == 0)
        allowance.quieter = (rate_ratio(before, after) > 2) - (rate_ratio(after, before) > 2);
    allowance.low_ms -= by_contention(after, before);
    allowance.high_ms += by_contention(before, after);
    return allowance;
}

struct allowance load_allows_suspension(enum exposure exposure, struct loaded_scope before,
                                        struct loaded_scope after)
{
    struct allowance allowance = {.verdict = VERDICT_LOAD};
    if (exposure != EXPOSED_TO_NOTHING && before.cost.units > 0 && after.cost.units > 0)
        allow_for_mix(&allowance, true, &before.load->suspended_kinds, &after.load->suspended_kinds,
                      before, after);
    return allowance;
}

/* A kind may have a queue of its own. That for a thread goes by the time that it has to spare. */
bool load_can_queue(struct loaded_scope before, struct loaded_scope after)
{
    const struct load *was = before.load, *is = after.load;
    double own_rate = after.cost.units / is->served_ms / (before.cost.units / was->served_ms);
    return is_busier(after, before) || own_rate > LEAST_RATE_RATIO || is->busy > SATURATED ||
           (1 - was->busy) / (1 - is->busy) > LEAST_RATE_RATIO || by_wake_ups(before, after) < 0;
}

/* Where replicas get other kinds of request, the split and the mix are one change seen twice. So
 * either may apply, or both. */
void load_allow_for_split(struct allowance *allowance, enum exposure exposure, double mean_ms,
                          double shift_ms)
{
    if (exposure == EXPOSED_TO_NOTHING || shift_ms == 0) {
        allowance->shift_ms = shift_ms;
        return;
    }
    double low_ms = allowance->low_ms, high_ms = allowance->high_ms, times = 1 + shift_ms / mean_ms;
    allowance->low_ms = fmin(fmin(low_ms, shift_ms), shift_ms + times * low_ms);
    allowance->high_ms = fmax(fmax(high_ms, shift_ms), shift_ms + times * high_ms);
}
