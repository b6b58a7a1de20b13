/* What the sources remember of the runs that they heard lately. */
#include "viewer/source/runs.h"

#include "viewer/base/or_die.h"

/* When the young generation is full it becomes the old one, whose runs are forgotten unless they
 * were heard again meanwhile. */
enum {
    GENERATION_RUNS = 4 * FLEET_MAX_PROCESSES
};

static const uint64_t second_ns = 1000000000;

static struct run_record *generation_find(const struct run_generation *generation, uint64_t id)
{
    const uint64_t *place = map_find(&generation->places, id);
    return place ? &generation->records.items[*place] : NULL;
}

static void generation_free(struct run_generation *generation)
{
    array_free(&generation->records);
    map_free(&generation->places);
}

const struct run_record *runs_find(const struct runs *runs, uint64_t id)
{
    const struct run_record *record = generation_find(&runs->young, id);
    return record ? record : generation_find(&runs->old, id);
}

static struct run_record *touch(struct runs *runs, const struct summary *summary)
{
    uint64_t id = process_id(summary);
    struct run_record *record = generation_find(&runs->young, id);
    if (record)
        return record;
    record = generation_find(&runs->old, id);
    struct run_record known = record ? *record : (struct run_record){0};
    if (runs->young.records.count == GENERATION_RUNS) {
        generation_free(&runs->old);
        runs->old = runs->young;
        runs->young = (struct run_generation){0};
    }
    or_die(map_put(&runs->young.places, id, runs->young.records.count));
    record = or_die(array_push(&runs->young.records));
    *record = known;
    return record;
}

void runs_note_recorded(struct runs *runs, const struct summary *summary, size_t source)
{
    struct run_record *record = touch(runs, summary);
    if (!record->live)
        record->source = source;
}

/* A summary is late by as much as our clock has gone further than its program's uptime. That
 * counts only across a suspension and while the backlog rushes in, so no drift adds up. */
static uint64_t delay_since(const struct runs *runs, const struct run_record *before,
                            uint64_t uptime_ns, uint64_t arrived_ns)
{
    if (arrived_ns < before->arrived_ns || uptime_ns < before->uptime_ns)
        return 0;
    uint64_t ours_ns = arrived_ns - before->arrived_ns, theirs_ns = uptime_ns - before->uptime_ns;
    bool across_suspension = before->arrived_ns + second_ns < runs->resumed_ns;
    bool catching_up = ours_ns < theirs_ns / 2;
    uint64_t behind_ns = before->delay_ns + ours_ns;
    return (across_suspension || catching_up) && behind_ns > theirs_ns ? behind_ns - theirs_ns : 0;
}

bool runs_note_live(struct runs *runs, const struct summary *summary, size_t source,
                    uint64_t *arrived_ns)
{
    struct run_record *record = touch(runs, summary);
    if (record->live && summary->sequence <= record->sequence)
        return false;
    *record = (struct run_record){
        .source = source,
        .live = true,
        .sequence = summary->sequence,
        .uptime_ns = summary->uptime_ns,
        .arrived_ns = *arrived_ns,
        .delay_ns = record->live ? delay_since(runs, record, summary->uptime_ns, *arrived_ns) : 0,
    };
    *arrived_ns -= record->delay_ns;
    return true;
}

void runs_free(struct runs *runs)
{
    generation_free(&runs->young);
    generation_free(&runs->old);
}
