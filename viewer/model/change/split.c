/* Nothing says which replica of one side is which of the other, so they are paired by rank: in an
 * unchanged program, the dearest stays the dearest. */
#include "viewer/model/change/split.h"

#include "viewer/base/or_die.h"

#include <math.h>
#include <sys/param.h>

#define UNLIKE 1.25 /* times */

struct run_cost {
    struct run_place place;
    struct cost_stats stats;
};

void split_add_run(struct split *split, struct run_place place, const struct cost_stats *stats)
{
    if (stats->sum.units > 0)
        *or_die(array_push(&split->runs)) = (struct run_cost){place, *stats};
}

/* Adds to `all` the runs of the unit that `own` lacks. */
static void add_absences(struct split *all, const struct split *own, const struct split *unit)
{
    const struct run_cost *next = own->runs.items, *last = next + own->runs.count - 1;
    ARRAY_FOR_EACH (run, &unit->runs) {
        while (next < last && next->place.run < run->place.run)
            next++;
        if (next->place.run == run->place.run ||
            cost_unit(next->stats.sum) != cost_unit(run->stats.sum))
            continue;
        struct cost_stats none = {0};
        for (size_t i = 0; i < run->stats.batch_count; i++)
            cost_stats_add(&none,
                           (struct cost){0, run->stats.batches[i].units, next->stats.sum.loop});
        none.sum.units = run->stats.sum.units;
        split_add_run(all, run->place, &none);
    }
}

static int by_group(const void *left, const void *right)
{
    const struct run_place *a = left, *b = right;
    return a->group != b->group ? (a->group < b->group ? -1 : 1)
                                : (a->run > b->run) - (a->run < b->run);
}

static int by_set_and_rank(const void *left, const void *right)
{
    const struct run_cost *a = left, *b = right;
    if (a->place.replica_set != b->place.replica_set)
        return a->place.replica_set < b->place.replica_set ? -1 : 1;
    return double_compare(&(double){cost_mean_ms(b->stats.sum)},
                          &(double){cost_mean_ms(a->stats.sum)});
}

static void rank_replicas(struct split *split, struct split *all)
{
    array_sort(&all->runs, by_set_and_rank);
    size_t rank = 0;
    ARRAY_FOR_EACH (run, &all->runs) {
        rank = run > all->runs.items && run->place.replica_set == run[-1].place.replica_set
                   ? rank + 1
                   : 0;
        if (rank == split->replicas.count)
            or_die(array_push(&split->replicas));
        cost_stats_merge(&split->replicas.items[rank], &run->stats);
    }
}

struct cost_stats split_pool(struct split *split, const struct split *unit)
{
    struct split all = {0};
    ARRAY_FOR_EACH (run, &split->runs)
        split_add_run(&all, run->place, &run->stats);
    if (unit && split->runs.count)
        add_absences(&all, split, unit);
    rank_replicas(split, &all);

    array_sort(&all.runs, by_group);
    struct cost_stats stats = {0}, together = {0};
    ARRAY_FOR_EACH (run, &all.runs) {
        cost_stats_join(&together, &run->stats);
        if (run + 1 == all.runs.items + all.runs.count || run[1].place.group != run->place.group) {
            cost_stats_merge(&stats, &together);
            together = (struct cost_stats){0};
        }
    }
    split_free(&all);
    return stats;
}

static struct cost sum_of(const struct split *split)
{
    struct cost sum = {0};
    ARRAY_FOR_EACH (replica, &split->replicas)
        cost_add(&sum, replica->sum);
    return sum;
}

/* The most or the least (1 or -1) that a replica can cost with so many units. Its error counts only
 * for those that it gains, as the side's noise has the rest. A few units are also cold. */
static double bound_ms(const struct cost_stats *replica, double units, double direction)
{
    double ms = cost_mean_ms(replica->sum);
    double cold_ms =
        replica->sum.units < STATS_ENOUGH_CALLS ? 2 * ms / sqrt(replica->sum.units) : 0;
    return ms + direction * fmax(1 - replica->sum.units / units, 0) *
                    fmax(cost_stats_noise_ms(replica, direction), cold_ms);
}

double split_shift_ms(const struct split *before, const struct split *after)
{
    size_t had = before->replicas.count, has = after->replicas.count, common = MIN(had, has);
    struct cost was = sum_of(before), is = sum_of(after);
    if (had < 2 || cost_unit(was) != cost_unit(is) || !has)
        return 0;
    double ms = 0;
    for (size_t rank = 0; rank < has; rank++) {
        /* The replicas that only one side has may stand anywhere in its ranks. */
        const struct cost_stats *dearest = &before->replicas.items[rank - MIN(rank, has - common)];
        const struct cost_stats *cheapest =
            &before->replicas.items[MIN(rank + had - common, had - 1)];
        struct cost now = after->replicas.items[rank].sum;
        double units = was.units * now.units / is.units;
        ms += units * fmin(fmax(cost_mean_ms(now), bound_ms(cheapest, units, -1)),
                           bound_ms(dearest, units, 1));
    }
    return (ms - was.ms) / was.units;
}

bool split_is_uneven(const struct split *split)
{
    const struct cost_stats *ranked = split->replicas.items;
    return ranked &&
           cost_mean_ms(ranked->sum) > UNLIKE * cost_mean_ms(ranked[split->replicas.count - 1].sum);
}

bool split_may_lack_fastest(const struct split *split, const struct split *other)
{
    bool lacks = split->replicas.count < other->replicas.count;
    ARRAY_FOR_EACH (replica, &split->replicas)
        lacks |= replica->sum.ms > 0 && replica->fastest.ms == 0;
    return lacks && split_is_uneven(other);
}

/* Of those that have the cost at all. */
static double middle_ms(const struct split *split)
{
    size_t count = 0;
    ARRAY_FOR_EACH (replica, &split->replicas)
        count += replica->sum.ms > 0;
    return count ? cost_mean_ms(split->replicas.items[count / 2].sum) : NAN;
}

double split_usual_ratio(const struct split *before, const struct split *after)
{
    return middle_ms(after) / middle_ms(before);
}

double split_crowding(const struct split *before, const struct split *after)
{
    double times = 0, had = sum_of(before).units, has = sum_of(after).units;
    for (size_t rank = 0; had > 0 && rank < after->replicas.count; rank++)
        times += pow(after->replicas.items[rank].sum.units / has, 2) * had /
                 before->replicas.items[MIN(rank, before->replicas.count - 1)].sum.units;
    return times;
}

void split_free(struct split *split)
{
    array_free(&split->runs);
    array_free(&split->replicas);
}
