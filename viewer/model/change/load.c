/* Bounds what traffic can do to a cost. Each kind of request is taken to cost what it did before,
 * and a scope's time to lie in whichever kinds make the bound widest. */
#include "viewer/model/change/load.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

#include <math.h>

/* So much of the wall time may go to timers that hide inside other scopes. */
#define TIMER_SHARE 0.01

struct request_kind {
    uint64_t id;
    double count, ms;
};

/* A kind's time for each unit of the scope's cost, and the part by which its number grew. */
struct kind_growth {
    double ms, growth;
};

typedef ARRAY(struct kind_growth) kind_growths;

void load_add_requests(struct load *load, uint64_t id, double count, double ms)
{
    if (!(count > 0))
        return;
    struct request_kind *kind = or_die(keyed_item(&load->kinds, &load->places, id));
    *kind = (struct request_kind){id, kind->count + count, kind->ms + ms};
}

void load_free(struct load *load)
{
    array_free(&load->kinds);
    map_free(&load->places);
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

static struct delta_range by_mix(bool all_inside, struct loaded_scope before,
                                 struct loaded_scope after)
{
    kind_growths kinds = {0};
    ARRAY_FOR_EACH (kind, &before.load->kinds) {
        const uint64_t *place = map_find(&after.load->places, kind->id);
        double count = place ? after.load->kinds.items[*place].count : 0;
        *or_die(array_push(&kinds)) = (struct kind_growth){
            kind->ms / before.cost.units, growth(kind->count, count, before, after)};
    }
    array_sort(&kinds, least_growth_first);
    double ms = cost_mean_ms(before.cost);
    struct delta_range range = {fill_kinds(&kinds, ms, -1, all_inside),
                                fill_kinds(&kinds, ms, 1, all_inside)};
    array_free(&kinds);

    ARRAY_FOR_EACH (kind, &after.load->kinds)
        if (!map_find(&before.load->places, kind->id))
            range.high_ms += kind->ms / after.cost.units;
    return range;
}

/* Outside requests, a scope is called for each request, for each turn of a loop, by the clock or
 * once in a run. So its calls may grow as far as one of those did. Where there are frames, what
 * runs at start-up is known, and goes by its calls. Where there are none, any scope with fewer
 * calls than requests may be called once a turn. */
static struct delta_range by_calls(struct loaded_scope before, struct loaded_scope after)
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
    return (struct delta_range){fmin(fmin(ms * fmax(calls, least), timers_ms), 0),
                                fmax(fmax(ms * fmin(calls, most), timers_ms), 0)};
}

struct delta_range load_explains(enum exposure exposure, struct loaded_scope before,
                                 struct loaded_scope after)
{
    if (exposure == EXPOSED_TO_NOTHING || !(before.cost.units > 0 && after.cost.units > 0))
        return (struct delta_range){0};
    struct delta_range range = by_mix(exposure == EXPOSED_TO_MIX, before, after);
    if (exposure == EXPOSED_TO_TRAFFIC) {
        struct delta_range calls = by_calls(before, after);
        range.low_ms += calls.low_ms;
        range.high_ms += calls.high_ms;
    }
    return range;
}
