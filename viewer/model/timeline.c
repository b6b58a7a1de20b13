/* The fleet and its past. A summary is kept as the JSON that it came in, which is smaller than its
 * structs, and is decoded again only when the cursor stands on it. */
#include "viewer/model/timeline.h"

#include "protocol/codec.h"
#include "viewer/model/must.h"

#include <math.h>

/* One axis holds all processes: recordings by their own dates, and after all of those, live
 * processes by when we heard them, so that no sender's clock matters. */
#define LIVE_EPOCH (UINT64_C(1) << 63)

struct track {
    uint64_t id;
    struct process *process;
    struct heaviest heaviest[SPAN_COUNT];
    struct reel snapshots;
    struct trend trend;
    struct past {
        struct summary *summary; /* NULL unless the timeline is paused */
        uint64_t time;
        struct heaviest heaviest[SPAN_COUNT];
    } past;
};

static struct track *track_find(const struct timeline *timeline, uint64_t id)
{
    const uint64_t *index = map_find(&timeline->fleet.places, id);
    return index ? &timeline->tracks.items[*index] : NULL;
}

static void track_free(struct timeline *timeline, struct track *track)
{
    timeline->snapshot_bytes -= track->snapshots.bytes;
    timeline->trend_bytes -= track->trend.points.bytes;
    reel_free(&track->snapshots);
    trend_free(&track->trend);
    summary_free(track->past.summary);
}

/* Follows the fleet, which may have dropped processes to make room for the new one. */
static void track_start(struct timeline *timeline, struct process *process)
{
    size_t kept = 0;
    ARRAY_FOR_EACH (track, &timeline->tracks) {
        if (track->id == timeline->fleet.processes.items[kept]->id)
            timeline->tracks.items[kept++] = *track;
        else
            track_free(timeline, track);
    }
    must(array_resize(&timeline->tracks, kept + 1));
    timeline->tracks.items[kept] = (struct track){.id = process->id, .process = process};
}

/* Leaves the summary's figures in timeline->scratch. */
static void weigh(struct timeline *timeline, const struct summary *summary,
                  struct heaviest heaviest[SPAN_COUNT])
{
    must(figures_compute(&timeline->scratch, summary, FIGURES_DEFAULT));
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        heaviest[span] = (struct heaviest){NO_INDEX, 0};
        ARRAY_FOR_EACH (row, &timeline->scratch.rows)
            if (!row->idle && row->in[span].self_root_percent > heaviest[span].percent)
                heaviest[span] = (struct heaviest){row->path, row->in[span].self_root_percent};
    }
}

static void keep_snapshot(struct track *track, const struct arrival *arrival)
{
    uint64_t time = arrival->recorded ? track->process->summary->time_ms * 1000000 % LIVE_EPOCH
                                      : LIVE_EPOCH + arrival->received_ns;
    size_t count = track->snapshots.entries.count;
    if (count && time <= track->snapshots.entries.items[count - 1].to_ns)
        time = track->snapshots.entries.items[count - 1].to_ns + 1;
    char *json = memcpy(must(malloc(arrival->json_length)), arrival->json, arrival->json_length);
    reel_add(&track->snapshots, (struct reel_entry){time, time, json, arrival->json_length});
}

/* `sharers` is how many tracks split the budgets. */
static void track_thin(struct timeline *timeline, struct track *track, size_t sharers)
{
    bool recorded = track->process->recorded;
    struct reel_thinning thinning = {
        .max_bytes = TIMELINE_SNAPSHOT_BYTES / sharers,
        .max_entries = recorded ? SIZE_MAX : TIMELINE_LIVE_ENTRIES,
        .evenly = recorded,
        .spare_ns = timeline->paused ? timeline->cursor : UINT64_MAX,
    };
    timeline->snapshot_bytes -= track->snapshots.bytes;
    reel_thin(&track->snapshots, &thinning);
    timeline->snapshot_bytes += track->snapshots.bytes;

    thinning.max_bytes = TIMELINE_TREND_BYTES / sharers;
    thinning.spare_ns = UINT64_MAX;
    thinning.absorb = trend_absorb;
    timeline->trend_bytes -= track->trend.points.bytes;
    reel_thin(&track->trend.points, &thinning);
    timeline->trend_bytes += track->trend.points.bytes;
}

static bool over_budget(const struct timeline *timeline)
{
    return timeline->snapshot_bytes > TIMELINE_SNAPSHOT_BYTES ||
           timeline->trend_bytes > TIMELINE_TREND_BYTES;
}

/* A track may hold more than its share for as long as the others leave room. */
static void keep_to_budget(struct timeline *timeline, struct track *grown)
{
    size_t count = timeline->tracks.count;
    track_thin(timeline, grown, 1);
    for (size_t sharers = 2; sharers < 2 * count && over_budget(timeline); sharers *= 2)
        ARRAY_FOR_EACH (track, &timeline->tracks)
            track_thin(timeline, track, sharers < count ? sharers : count);
}

const struct process *timeline_add(struct timeline *timeline, const struct arrival *arrival)
{
    bool known = track_find(timeline, process_id(arrival->summary));
    struct process *process =
        fleet_add(&timeline->fleet, arrival->summary, arrival->recorded, arrival->received_ns);
    if (!process)
        return NULL;
    if (!known)
        track_start(timeline, process);
    struct track *track = track_find(timeline, process->id);

    size_t snapshot_bytes = track->snapshots.bytes, trend_bytes = track->trend.points.bytes;
    weigh(timeline, process->summary, track->heaviest);
    trend_add(&track->trend, &timeline->scratch);
    keep_snapshot(track, arrival);
    timeline->snapshot_bytes += track->snapshots.bytes - snapshot_bytes;
    timeline->trend_bytes += track->trend.points.bytes - trend_bytes;
    keep_to_budget(timeline, track);
    return process;
}

static struct summary *snapshot_decode(const struct reel_entry *snapshot)
{
    /* It was decoded once before, so only memory can fail. */
    struct text error = {0};
    return must(summary_decode(snapshot->data, snapshot->size, &error));
}

static void recall(struct timeline *timeline, struct past *past, const struct reel_entry *snapshot)
{
    if (past->summary && past->time == snapshot->to_ns)
        return;
    summary_free(past->summary);
    past->summary = snapshot_decode(snapshot);
    past->time = snapshot->to_ns;
    weigh(timeline, past->summary, past->heaviest);
}

bool timeline_sight(struct timeline *timeline, uint64_t id, uint64_t now_ns, struct sight *sight)
{
    struct track *track = track_find(timeline, id);
    if (!track)
        return false;
    struct process process = *track->process;
    const struct heaviest *heaviest = track->heaviest;
    size_t steps = track->snapshots.entries.count, step = steps;
    if (timeline->paused) {
        step = reel_count_until(&track->snapshots, timeline->cursor);
        if (!step)
            return false;
        const struct reel_entry *snapshot = &track->snapshots.entries.items[step - 1];
        recall(timeline, &track->past, snapshot);
        heaviest = track->past.heaviest;
        process.summary = track->past.summary;
        process.vanished &= step == steps;
        /* Where later summaries came, a wait may only be our own thinning. */
        process.heard_ns = snapshot->to_ns;
        now_ns = step == steps ? timeline->cursor : snapshot->to_ns;
    }
    bool waiting = !process.recorded && now_ns > process.heard_ns;
    *sight = (struct sight){
        .id = id,
        .summary = process.summary,
        .trend = &track->trend,
        .state = process_state(&process, now_ns),
        .recorded = process.recorded,
        .unheard_ms = waiting ? (double)(now_ns - process.heard_ns) / 1e6 : 0,
        .heaviest = {heaviest[SPAN_RUN], heaviest[SPAN_RECENT]},
        .time = track->snapshots.entries.items[step - 1].to_ns,
        .step = step,
        .steps = steps,
    };
    return true;
}

void timeline_replay(const struct timeline *timeline, const struct sight *until, uint64_t after,
                     size_t most, void (*visit)(void *, const struct summary *), void *context)
{
    const struct reel *snapshots = &track_find(timeline, until->id)->snapshots;
    size_t skipped = reel_count_until(snapshots, after);
    if (skipped >= until->step)
        return;
    size_t count = until->step - skipped, visits = count < most ? count : most;
    for (size_t i = 1; i < visits; i++) {
        struct summary *summary =
            snapshot_decode(&snapshots->entries.items[skipped + i * count / visits - 1]);
        visit(context, summary);
        summary_free(summary);
    }
    visit(context, until->summary);
}

void timeline_pause(struct timeline *timeline, uint64_t id, uint64_t now_ns)
{
    const struct track *track = track_find(timeline, id);
    if (!track)
        return;
    timeline_step(timeline, id, 0);
    if (!track->process->recorded && timeline->cursor < LIVE_EPOCH + now_ns)
        timeline->cursor = LIVE_EPOCH + now_ns;
}

void timeline_resume(struct timeline *timeline)
{
    timeline->paused = false;
    ARRAY_FOR_EACH (track, &timeline->tracks) {
        summary_free(track->past.summary);
        track->past.summary = NULL;
    }
}

void timeline_step(struct timeline *timeline, uint64_t id, long steps)
{
    const struct track *track = track_find(timeline, id);
    if (!track)
        return;
    const struct reel *snapshots = &track->snapshots;
    long last = (long)snapshots->entries.count - 1;
    long at = timeline->paused ? (long)reel_count_until(snapshots, timeline->cursor) - 1 : last;
    at += steps;
    timeline->cursor = snapshots->entries.items[at < 0 ? 0 : at > last ? last : at].to_ns;
    timeline->paused = true;
}

void timeline_free(struct timeline *timeline)
{
    ARRAY_FOR_EACH (track, &timeline->tracks)
        track_free(timeline, track);
    array_free(&timeline->tracks);
    figures_free(&timeline->scratch);
    fleet_free(&timeline->fleet);
}
