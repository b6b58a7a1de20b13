/* Groups recorded runs by a label, or by which took over from which. */
#include "viewer/model/run_group.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/restart.h"

const char *run_program(const struct past_run *run)
{
    return run->program;
}

const char *run_host(const struct past_run *run)
{
    return run->host;
}

const char *run_build(const struct past_run *run)
{
    return run->build;
}

const char *run_uid(const struct past_run *run)
{
    return run->uid;
}

run_groups runs_group(const run_group *runs, run_label *label)
{
    run_groups groups = {0};
    struct map places = {0};
    ARRAY_FOR_EACH (run, runs) {
        run_group *group = or_die(keyed_item(&groups, &places, hash_text(0, label(*run))));
        *or_die(array_push(group)) = *run;
    }
    map_free(&places);
    return groups;
}

static const struct past_run *last_of(const run_group *runs)
{
    return runs->items[runs->count - 1];
}

static bool takes_over(const struct past_run *later, const struct past_run *earlier)
{
    return restart_follows((struct period){later->started_ms, later->ended_ms},
                           (struct period){earlier->started_ms, earlier->ended_ms});
}

static bool takes_over_from_all(const struct past_run *later, const run_group *runs)
{
    ARRAY_FOR_EACH (earlier, runs)
        if (!takes_over(later, *earlier))
            return false;
    return true;
}

/* Hosts count as one while the program leaves each for good before it runs on the next, as it does
 * in containers that get a new name each time. Among hosts that run it side by side, there is no
 * telling which replaced which. */
static run_groups group_by_place(const run_group *runs)
{
    run_groups hosts = runs_group(runs, run_host), places = {0};
    run_group unreplaced = {0}; /* the runs that no later host has taken over from */
    bool follows_lone_host = false;
    for (size_t i = 0; i < hosts.count; i++) {
        const run_group *host = &hosts.items[i];
        bool alone = takes_over_from_all(host->items[0], &unreplaced);
        unreplaced.count = alone ? 0 : unreplaced.count;
        alone &= i + 1 == hosts.count || takes_over_from_all(host[1].items[0], host);
        if (!alone || !follows_lone_host)
            or_die(array_push(&places));
        follows_lone_host = alone;
        ARRAY_FOR_EACH (run, host) {
            *or_die(array_push(&places.items[places.count - 1])) = *run;
            *or_die(array_push(&unreplaced)) = *run;
        }
    }
    array_free(&unreplaced);
    run_groups_free(&hosts);
    return places;
}

/* Each run goes after the one that ended last before it. */
static void add_chains(run_groups *chains, const run_group *runs)
{
    size_t first = chains->count;
    ARRAY_FOR_EACH (run, runs) {
        run_group *best = NULL;
        for (size_t i = first; i < chains->count; i++) {
            const struct past_run *last = last_of(&chains->items[i]);
            if (takes_over(*run, last) && (!best || last->ended_ms > last_of(best)->ended_ms))
                best = &chains->items[i];
        }
        best = best ? best : or_die(array_push(chains));
        *or_die(array_push(best)) = *run;
    }
}

run_groups runs_chain(const run_group *runs)
{
    run_groups places = group_by_place(runs), chains = {0};
    ARRAY_FOR_EACH (place, &places)
        add_chains(&chains, place);
    run_groups_free(&places);
    return chains;
}

void run_groups_free(run_groups *groups)
{
    ARRAY_FOR_EACH (group, groups)
        array_free(group);
    array_free(groups);
}
