/* Feeds the samples of each chain of runs to a search for shifts. */
#include "viewer/store/stored_shifts.h"

#include "viewer/base/or_die.h"
#include "viewer/model/fleet.h"
#include "viewer/store/run_age.h"
#include "viewer/store/samples.h"

enum {
    /* A run joins a chain when it ends or is this old, which is before a shift in it could be
     * confirmed. By then it shows whether it replaced another or runs beside it. */
    JOIN_AFTER_MS = 20000,
    RUNS_CHAINED = 2 * FLEET_MAX_PROCESSES, /* the latest of a program */
};

static const uint64_t forget_after_ns = 600000000000;

struct chain_search {
    struct shift_search search;
    struct sample_reader reader; /* in the chain's latest run */
    bool has_unread;
    uint64_t read_ns;
};

static struct chain_search *chain_new(struct store *store, const struct run_filter *filter,
                                      struct shift_listener listener)
{
    struct chain_search *chain = or_die(calloc(1, sizeof *chain));
    chain->search.listener = listener;
    chain->reader = (struct sample_reader){store, &chain->search.series, .filter = filter};
    return chain;
}

static void chain_read(struct chain_search *chain, int64_t end_second)
{
    for (struct sample sample; sample_reader_next(&chain->reader, end_second, &sample);)
        shift_search_add(&chain->search, &sample);
}

static void chain_add_run(struct chain_search *chain, const struct past_run *run,
                          int64_t first_second)
{
    chain_read(chain, INT64_MAX);
    shift_search_start_run(&chain->search, run);
    sample_reader_start(&chain->reader, run->id, first_second);
}

/* Frees it, and returns how many samples it had. */
static size_t chain_end(struct chain_search *chain)
{
    chain_read(chain, INT64_MAX);
    size_t count = chain->search.sample_count;
    shift_search_end(&chain->search);
    free(chain);
    return count;
}

size_t stored_shifts_find(struct store *store, const run_group *runs,
                          const struct run_filter *filter, struct shift_listener listener)
{
    size_t most = 0;
    run_groups chains = runs_chain(runs);
    ARRAY_FOR_EACH (members, &chains) {
        struct chain_search *chain = chain_new(store, filter, listener);
        ARRAY_FOR_EACH (run, members)
            chain_add_run(chain, *run, 0);
        size_t count = chain_end(chain);
        most = count > most ? count : most;
    }
    run_groups_free(&chains);
    return most;
}

static struct chain_search *chain_ending_in(const struct shift_monitor *monitor, int64_t run)
{
    ARRAY_FOR_EACH (chain, &monitor->chains)
        if ((*chain)->reader.run == run)
            return *chain;
    return NULL;
}

/* A new chain takes the place of one that has long been silent. */
static struct chain_search *monitor_add_chain(struct shift_monitor *monitor, uint64_t now_ns)
{
    struct chain_search **slot = NULL;
    ARRAY_FOR_EACH (chain, &monitor->chains)
        if (!slot || (*chain)->read_ns < (*slot)->read_ns)
            slot = chain;
    if (slot && (monitor->chains.count == FLEET_MAX_PROCESSES ||
                 (!(*slot)->has_unread && (*slot)->read_ns + forget_after_ns < now_ns)))
        chain_end(*slot);
    else
        slot = or_die(array_push(&monitor->chains));
    return *slot = chain_new(monitor->store, &any_run, monitor->listener);
}

void shift_monitor_note(struct shift_monitor *monitor, int64_t run, const struct summary *oldest)
{
    struct chain_search *chain = chain_ending_in(monitor, run);
    if (chain)
        chain->has_unread = true;
    if (chain || map_find(&monitor->waiting, (uint64_t)run))
        return;
    int64_t second = run_second((double)oldest->uptime_ns / 1e6);
    or_die(map_put(&monitor->waiting, (uint64_t)run, (uint64_t)second));
    ARRAY_FOR_EACH (program, &monitor->programs)
        if (strcmp(*program, oldest->name) == 0)
            return;
    *or_die(array_push(&monitor->programs)) = or_die(strdup(oldest->name));
}

void shift_monitor_forget(struct shift_monitor *monitor, int64_t run)
{
    ARRAY_FOR_EACH (chain, &monitor->chains) {
        if ((*chain)->reader.run != run)
            continue;
        shift_search_end(&(*chain)->search);
        free(*chain);
        *chain = monitor->chains.items[--monitor->chains.count];
        return;
    }
}

/* False if one of the runs has to wait: while the run before it still sends, the two may turn out
 * to be concurrent. */
static bool join_chain(struct shift_monitor *monitor, const run_group *runs, bool last,
                       uint64_t now_ns)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct past_run *run = runs->items[i], *earlier = i ? runs->items[i - 1] : NULL;
        const uint64_t *first_second = map_find(&monitor->waiting, (uint64_t)run->id);
        if (!first_second)
            continue;
        bool too_young =
            i + 1 == runs->count && run->uptime_ms < JOIN_AFTER_MS && !past_run_has_ended(run);
        bool in_doubt = earlier && past_run_is_live(earlier);
        if (!last && (too_young || in_doubt))
            return false;

        struct chain_search *chain = earlier ? chain_ending_in(monitor, earlier->id) : NULL;
        chain = chain ? chain : monitor_add_chain(monitor, now_ns);
        chain_add_run(chain, run, (int64_t)*first_second);
        chain->has_unread = true;
        chain->read_ns = now_ns;
        map_remove(&monitor->waiting, (uint64_t)run->id);
    }
    return true;
}

static bool join_chains(struct shift_monitor *monitor, const char *program, bool last,
                        uint64_t now_ns)
{
    run_group runs = past_runs_latest(monitor->store, program, RUNS_CHAINED);
    run_groups chains = runs_chain(&runs);
    bool joined = true;
    ARRAY_FOR_EACH (members, &chains)
        joined &= join_chain(monitor, members, last, now_ns);
    run_groups_free(&chains);
    past_runs_free(&runs);
    return joined;
}

/* The latest reading waits, since a later summary in the same second would replace it. */
static void read_new_samples(struct chain_search *chain, uint64_t now_ns)
{
    struct sample_reader *reader = &chain->reader;
    sample_reader_list_scopes(reader, reader->run);
    chain_read(chain, run_age_load(reader->store, reader->run).last_second);
    chain->has_unread = false;
    chain->read_ns = now_ns;
}

void shift_monitor_update(struct shift_monitor *monitor, bool last, uint64_t now_ns)
{
    ARRAY_FOR_EACH (chain, &monitor->chains)
        if ((*chain)->has_unread)
            read_new_samples(*chain, now_ns);

    size_t kept = 0;
    ARRAY_FOR_EACH (program, &monitor->programs) {
        if (join_chains(monitor, *program, last, now_ns))
            free(*program);
        else
            monitor->programs.items[kept++] = *program;
    }
    monitor->programs.count = kept;
    if (!last)
        return;

    ARRAY_FOR_EACH (chain, &monitor->chains)
        chain_end(*chain);
    array_free(&monitor->chains);
    array_free(&monitor->programs);
    map_free(&monitor->waiting);
}
