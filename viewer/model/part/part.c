/* Picks the two summaries of each run between which its part lies. */
#include "viewer/model/part/part.h"

#include "protocol/codec.h"
#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/part/subtract.h"
#include "viewer/model/slow_details.h"

#include <sys/param.h>

struct part_run {
    struct summary *first; /* NULL where the part starts with the run */
    uint64_t given;        /* how many summaries the fleet has had */
    bool goes_on;          /* past the part's end */

    /* The files of a recording may come in any order, so an earlier first one may yet come. */
    uint64_t latest_sequence;
    struct text latest_json;
};

static bool is_whole(const struct part *part)
{
    return !part || (!part->skip_ns && part->since_ms == INT64_MIN && part->until_ms == INT64_MAX);
}

static struct summary *decode_latest(const struct part_run *run)
{
    struct text error = {0};
    struct summary *summary =
        summary_decode(text_string(&run->latest_json), text_length(&run->latest_json), &error);
    text_free(&error);
    return or_die(summary);
}

/* Takes the arrival's summary. Returns the latest summary if the part has grown, else NULL. */
static struct summary *extend(const struct part *part, struct part_run *run,
                              const struct arrival *arrival, struct process *process)
{
    struct summary *summary = arrival->summary;
    bool is_new = !text_length(&run->latest_json);
    bool is_latest = is_new || summary->sequence > run->latest_sequence;
    bool is_first = is_new ? part->skip_ns || summary_unix_ms(summary, 0) < part->since_ms
                           : run->first && summary->sequence < run->first->sequence;
    if (is_latest) {
        run->latest_sequence = summary->sequence;
        text_truncate(&run->latest_json, 0);
        text_add_bytes(&run->latest_json, arrival->json, arrival->json_length);
        or_die(!run->latest_json.failed);
    }
    if (is_first) {
        struct summary *former = run->first, *latest = is_new ? NULL : decode_latest(run);
        run->first = summary;
        if (former)
            slow_details_fill(latest, former);
        summary_free(former);
        return latest;
    }
    if (is_latest)
        return summary;
    if (process)
        slow_details_fill(process->summary, summary);
    summary_free(summary);
    return NULL;
}

/* NULL past the fleet's limit. */
static struct part_run *find_run(struct part *part, const struct fleet *fleet, uint64_t id)
{
    bool is_full = !fleet->unlimited && part->runs.count >= FLEET_MAX_PROCESSES;
    if (is_full && !map_find(&part->run_of_id, id))
        return NULL;
    return or_die(keyed_item(&part->runs, &part->run_of_id, id));
}

static void count_left_out(struct part *part, int64_t time_ms)
{
    part->earliest_ms = part->left_out ? MIN(part->earliest_ms, time_ms) : time_ms;
    part->latest_ms = part->left_out ? MAX(part->latest_ms, time_ms) : time_ms;
    part->left_out++;
}

struct process *part_add(struct part *part, struct fleet *fleet, const struct arrival *arrival)
{
    if (is_whole(part))
        return fleet_add(fleet, arrival);
    struct summary *summary = arrival->summary;
    uint64_t id = process_id(summary);
    int64_t time_ms = (int64_t)summary->time_ms;
    bool early = summary->uptime_ns < part->skip_ns || time_ms < part->since_ms;
    bool late = time_ms > part->until_ms;
    struct process *process = fleet_find(fleet, id);
    bool born_late = late && summary_unix_ms(summary, 0) > part->until_ms;
    struct part_run *run = early || born_late ? NULL : find_run(part, fleet, id);
    if (run && late)
        run->goes_on = true;
    if (process && late)
        process->cut_short = true;
    fleet->refused += !run && !early && !late;

    struct arrival since = *arrival;
    since.summary = run && !late ? extend(part, run, arrival, process) : NULL;
    if (!run || late)
        summary_free(summary);
    if (!run || !since.summary) {
        count_left_out(part, time_ms);
        return NULL;
    }
    if (run->first)
        summary_subtract(since.summary, run->first);
    since.summary->sequence = ++run->given;
    process = fleet_add(fleet, &since);
    if (process)
        process->cut_short = run->goes_on;
    return process;
}

void part_clear(struct part *part)
{
    ARRAY_FOR_EACH (run, &part->runs) {
        summary_free(run->first);
        text_free(&run->latest_json);
    }
    array_free(&part->runs);
    map_free(&part->run_of_id);
    part->left_out = 0;
}
