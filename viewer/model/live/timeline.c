/* The fleet and its past. The latest snapshot of each process is the summary that the fleet has. */
#include "viewer/model/live/timeline.h"

#include "viewer/base/or_die.h"

/* One axis holds all processes: recordings by their own dates, and after all of those, live
 * processes by when we heard them, so that no sender's clock matters. */
#define LIVE_EPOCH (UINT64_C(1) << 63)

struct kept_summary {
    struct summary *summary;
    struct heaviest heaviest[SPAN_COUNT];
};

struct track {
    uint64_t id;
    struct process *process;
    struct thinned_list snapshots;
    struct trend trend;
};

static void snapshot_free(void *data)
{
    struct kept_summary *snapshot = data;
    summary_free(snapshot->summary);
    free(snapshot);
}

static struct track *track_find(const struct timeline *timeline, uint64_t id)
{
    const uint64_t *index = map_find(&timeline->fleet.places, id);
    return index ? &timeline->tracks.items[*index] : NULL;
}

static void track_free(struct timeline *timeline, struct track *track)
{
    timeline->snapshot_bytes -= track->snapshots.bytes;
    timeline->trend_bytes -= track->trend.points.bytes;
    thinned_list_free(&track->snapshots);
    trend_free(&track->trend);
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
    or_die(array_resize(&timeline->tracks, kept + 1));
    timeline->tracks.items[kept] =
        (struct track){.id = process->id, .process = process, .snapshots.release = snapshot_free};
}

static struct heaviest heaviest_of(const struct figures *figures, enum span span)
{
    struct heaviest heaviest = {NO_INDEX, 0};
    ARRAY_FOR_EACH (row, &figures->rows)
        if (!row->idle && row->in[span].self_root_percent > heaviest.percent)
            heaviest = (struct heaviest){row->path, row->in[span].self_root_percent};
    return heaviest;
}

/* `figures` are those of the process's latest summary. */
static void keep_snapshot(struct track *track, const struct figures *figures)
{
    const struct process *process = track->process;
    struct kept_summary *snapshot = or_die(malloc(sizeof *snapshot));
    snapshot->summary = process->summary;
    for (enum span span = 0; span < SPAN_COUNT; span++)
        snapshot->heaviest[span] = heaviest_of(figures, span);

    uint64_t time = process->recorded ? process->summary->time_ms * 1000000 % LIVE_EPOCH
                                      : LIVE_EPOCH + process->heard_ns;
    size_t count = track->snapshots.entries.count;
    if (count && time <= track->snapshots.entries.items[count - 1].to_ns)
        time = track->snapshots.entries.items[count - 1].to_ns + 1;
    size_t size = sizeof *snapshot + summary_bytes(process->summary);
    thinned_list_add(&track->snapshots, (struct thinned_entry){time, time, snapshot, size});
}

/* `sharers` is how many tracks split the budgets; SIZE_MAX leaves only a track's two ends. */
static void track_thin(struct timeline *timeline, struct track *track, size_t sharers)
{
    bool recorded = track->process->recorded;
    struct thinning thinning = {
        .max_bytes = TIMELINE_SNAPSHOT_BYTES / sharers,
        .max_entries = recorded ? SIZE_MAX : TIMELINE_LIVE_ENTRIES,
        .evenly = recorded,
        .spare_ns = timeline->paused ? timeline->cursor : UINT64_MAX,
    };
    timeline->snapshot_bytes -= track->snapshots.bytes;
    thinned_list_thin(&track->snapshots, &thinning);
    timeline->snapshot_bytes += track->snapshots.bytes;

    thinning.max_bytes = TIMELINE_TREND_BYTES / sharers;
    thinning.spare_ns = UINT64_MAX;
    thinning.absorb = trend_absorb;
    timeline->trend_bytes -= track->trend.points.bytes;
    thinned_list_thin(&track->trend.points, &thinning);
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
    for (size_t sharers = 1; sharers < count && over_budget(timeline);) {
        sharers += sharers < count - sharers ? sharers : count - sharers;
        ARRAY_FOR_EACH (track, &timeline->tracks)
            track_thin(timeline, track, sharers);
    }
}

/* So that restarts do not make the viewer grow, only the latest runs to end keep their past. */
static void forget_earlier_runs(struct timeline *timeline, uint64_t now_ns)
{
    struct track *latest[TIMELINE_ENDED_RUNS] = {0};
    ARRAY_FOR_EACH (track, &timeline->tracks) {
        if (track->process->recorded || !process_has_ended(track->process, now_ns))
            continue;
        struct track *earlier = track;
        for (size_t i = 0; earlier && i < COUNT_OF(latest); i++) {
            struct track *held = latest[i];
            if (!held || held->process->heard_ns < earlier->process->heard_ns) {
                latest[i] = earlier;
                earlier = held;
            }
        }
        if (earlier)
            track_thin(timeline, earlier, SIZE_MAX);
    }
}

const struct process *timeline_add(struct timeline *timeline, struct summary *summary,
                                   bool recorded, uint64_t now_ns)
{
    bool known = track_find(timeline, process_id(summary));
    timeline->fleet.borrows = true;
    struct process *process = fleet_add(&timeline->fleet, summary, recorded, now_ns);
    if (!process)
        return NULL;
    if (!known) {
        track_start(timeline, process);
        if (!timeline->paused)
            forget_earlier_runs(timeline, now_ns);
    }
    struct track *track = track_find(timeline, process->id);

    size_t snapshot_bytes = track->snapshots.bytes, trend_bytes = track->trend.points.bytes;
    or_die(figures_compute(&timeline->scratch, summary, FIGURES_DEFAULT));
    trend_add(&track->trend, &timeline->scratch);
    keep_snapshot(track, &timeline->scratch);
    timeline->snapshot_bytes += track->snapshots.bytes - snapshot_bytes;
    timeline->trend_bytes += track->trend.points.bytes - trend_bytes;
    keep_to_budget(timeline, track);
    return process;
}

bool timeline_view(const struct timeline *timeline, uint64_t id, uint64_t now_ns,
                   struct process_view *view)
{
    const struct track *track = track_find(timeline, id);
    if (!track)
        return false;
    size_t steps = track->snapshots.entries.count;
    size_t step =
        timeline->paused ? thinned_list_count_until(&track->snapshots, timeline->cursor) : steps;
    if (!step)
        return false;
    const struct thinned_entry *entry = &track->snapshots.entries.items[step - 1];
    const struct kept_summary *snapshot = entry->data;

    struct process then = *track->process;
    if (timeline->paused) {
        then.summary = snapshot->summary;
        then.vanished &= step == steps;
        then.heard_ns = entry->to_ns;
        /* Where later summaries came, a wait may only be our own thinning. */
        now_ns = step == steps ? timeline->cursor : entry->to_ns;
    }
    bool waiting = !then.recorded && now_ns > then.heard_ns;
    *view = (struct process_view){
        .id = id,
        .summary = snapshot->summary,
        .trend = &track->trend,
        .state = process_state(&then, now_ns),
        .recorded = then.recorded,
        .unheard_ms = waiting ? (double)(now_ns - then.heard_ns) / 1e6 : 0,
        .heaviest = {snapshot->heaviest[SPAN_RUN], snapshot->heaviest[SPAN_RECENT]},
        .time = entry->to_ns,
        .step = step,
        .steps = steps,
    };
    return true;
}

void timeline_replay(const struct timeline *timeline, const struct process_view *until,
                     uint64_t after, size_t most, void (*visit)(void *, const struct summary *),
                     void *context)
{
    const struct thinned_list *snapshots = &track_find(timeline, until->id)->snapshots;
    size_t skipped = thinned_list_count_until(snapshots, after);
    size_t count = skipped < until->step ? until->step - skipped : 0;
    size_t visits = count < most ? count : most;
    for (size_t i = 1; i <= visits; i++) {
        const struct kept_summary *snapshot =
            snapshots->entries.items[skipped + i * count / visits - 1].data;
        visit(context, snapshot->summary);
    }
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

void timeline_step(struct timeline *timeline, uint64_t id, long steps)
{
    const struct track *track = track_find(timeline, id);
    if (!track)
        return;
    const struct thinned_list *snapshots = &track->snapshots;
    long last = (long)snapshots->entries.count - 1;
    long at =
        timeline->paused ? (long)thinned_list_count_until(snapshots, timeline->cursor) - 1 : last;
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
