/* The fleet and its past. The last summary kept of each process is the one that it has now. */
#include "viewer/model/live/timeline.h"

#include "viewer/base/or_die.h"
#include "viewer/model/lateness.h"

/* One axis holds all processes: recordings by their own dates, and after all of those, live
 * processes by when we heard them, so that no sender's clock matters. */
#define LIVE_EPOCH (UINT64_C(1) << 63)

struct kept_summary {
    struct summary *summary;
    uint64_t late_ns;
    struct heaviest heaviest[SPAN_COUNT];
};

/* A process's `data`. */
struct past {
    struct thinned_list summaries;
    struct trend trend;
};

static void kept_summary_free(void *data)
{
    struct kept_summary *kept = data;
    summary_free(kept->summary);
    free(kept);
}

static void past_free(void *context, void *data)
{
    struct timeline *timeline = context;
    struct past *past = data;
    timeline->kept_bytes -= past->summaries.bytes;
    timeline->trend_bytes -= past->trend.points.bytes;
    thinned_list_free(&past->summaries);
    trend_free(&past->trend);
    free(past);
}

static struct thinned_list *summaries_of(const struct process *process)
{
    struct past *past = process->data;
    return &past->summaries;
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
static void keep_summary(const struct process *process, const struct figures *figures)
{
    struct thinned_list *summaries = summaries_of(process);
    struct kept_summary *kept = or_die(malloc(sizeof *kept));
    kept->summary = summary_hold(process->summary);
    kept->late_ns = process->late_ns;
    for (enum span span = 0; span < SPAN_COUNT; span++)
        kept->heaviest[span] = heaviest_of(figures, span);

    uint64_t time = process->recorded ? process->summary->time_ms * 1000000 % LIVE_EPOCH
                                      : LIVE_EPOCH + process->heard_ns;
    size_t count = summaries->entries.count;
    if (count && time <= summaries->entries.items[count - 1].to_ns)
        time = summaries->entries.items[count - 1].to_ns + 1;
    size_t size = sizeof *kept + summary_bytes(process->summary);
    thinned_list_add(summaries, (struct thinned_entry){time, time, kept, size});
}

/* The process gets one of `shares` equal parts of the budgets; SIZE_MAX leaves only the two ends.
 */
static void past_thin(struct timeline *timeline, const struct process *process, size_t shares)
{
    struct past *past = process->data;
    struct thinning thinning = {
        .max_bytes = TIMELINE_SUMMARY_BYTES / shares,
        .max_entries = process->recorded ? SIZE_MAX : TIMELINE_LIVE_ENTRIES,
        .evenly = process->recorded,
        .keep_ns = timeline->paused ? timeline->cursor : UINT64_MAX,
    };
    timeline->kept_bytes -= past->summaries.bytes;
    thinned_list_thin(&past->summaries, &thinning);
    timeline->kept_bytes += past->summaries.bytes;

    thinning.max_bytes = TIMELINE_TREND_BYTES / shares;
    thinning.keep_ns = UINT64_MAX;
    thinning.merge = trend_merge_points;
    timeline->trend_bytes -= past->trend.points.bytes;
    thinned_list_thin(&past->trend.points, &thinning);
    timeline->trend_bytes += past->trend.points.bytes;
}

static bool over_budget(const struct timeline *timeline)
{
    return timeline->kept_bytes > TIMELINE_SUMMARY_BYTES ||
           timeline->trend_bytes > TIMELINE_TREND_BYTES;
}

/* A process may hold more than its share for as long as the others leave room. */
static void keep_to_budget(struct timeline *timeline, const struct process *grown)
{
    size_t count = timeline->fleet.processes.count;
    past_thin(timeline, grown, 1);
    for (size_t shares = 1; shares < count && over_budget(timeline);) {
        shares += shares < count - shares ? shares : count - shares;
        ARRAY_FOR_EACH (process, &timeline->fleet.processes)
            past_thin(timeline, *process, shares);
    }
}

/* So that restarts do not make the viewer grow, only the latest runs to end keep their past. */
static void forget_earlier_runs(struct timeline *timeline, uint64_t now_ns)
{
    const struct process *latest[TIMELINE_ENDED_RUNS] = {0};
    ARRAY_FOR_EACH (process, &timeline->fleet.processes) {
        const struct process *earlier = *process;
        if (earlier->recorded || !process_has_ended(earlier, now_ns))
            continue;
        for (size_t i = 0; earlier && i < COUNT_OF(latest); i++) {
            const struct process *held = latest[i];
            if (!held || held->heard_ns < earlier->heard_ns) {
                latest[i] = earlier;
                earlier = held;
            }
        }
        if (earlier)
            past_thin(timeline, earlier, SIZE_MAX);
    }
}

const struct process *timeline_add(struct timeline *timeline, const struct arrival *arrival)
{
    timeline->fleet.release = past_free;
    timeline->fleet.context = timeline;
    struct process *process = fleet_add(&timeline->fleet, arrival);
    if (!process)
        return NULL;
    if (!process->data) {
        process->data = or_die(calloc(1, sizeof(struct past)));
        summaries_of(process)->release = kept_summary_free;
        if (!timeline->paused)
            forget_earlier_runs(timeline, arrival->received_ns);
    }
    struct past *past = process->data;

    size_t kept_bytes = past->summaries.bytes, trend_bytes = past->trend.points.bytes;
    or_die(figures_compute(&timeline->scratch, process->summary, FIGURES_DEFAULT));
    trend_add(&past->trend, &timeline->scratch);
    keep_summary(process, &timeline->scratch);
    timeline->kept_bytes += past->summaries.bytes - kept_bytes;
    timeline->trend_bytes += past->trend.points.bytes - trend_bytes;
    keep_to_budget(timeline, process);
    return process;
}

bool timeline_view(const struct timeline *timeline, uint64_t id, uint64_t now_ns,
                   struct process_view *view)
{
    const struct process *process = fleet_find(&timeline->fleet, id);
    if (!process)
        return false;
    const struct past *past = process->data;
    size_t steps = past->summaries.entries.count;
    size_t step =
        timeline->paused ? thinned_list_count_until(&past->summaries, timeline->cursor) : steps;
    if (!step)
        return false;
    const struct thinned_entry *entry = &past->summaries.entries.items[step - 1];
    const struct kept_summary *kept = entry->data;

    struct process then = *process;
    if (timeline->paused) {
        then.summary = kept->summary;
        then.vanished &= step == steps;
        then.heard_ns = entry->to_ns;
        /* A gap before a later summary may be due to our thinning, so it is not silence. */
        now_ns = step == steps ? timeline->cursor : entry->to_ns;
    }
    uint64_t waited_ns = !then.recorded && now_ns > then.heard_ns ? now_ns - then.heard_ns : 0;
    uint64_t late_ns = kept->late_ns < LATENESS_NOTABLE_NS ? 0 : kept->late_ns;
    enum process_state state = process_state(&then, now_ns);
    /* A link that is so slow leaves gaps between summaries, through no fault of the program. */
    if (state == PROCESS_SILENT && waited_ns < late_ns)
        state = process_state(&then, then.heard_ns);
    *view = (struct process_view){
        .id = id,
        .summary = kept->summary,
        .trend = &past->trend,
        .state = state,
        .recorded = then.recorded,
        .late = late_ns,
        .unheard_ms = (double)(late_ns + waited_ns) / 1e6,
        .heaviest = {kept->heaviest[SPAN_RUN], kept->heaviest[SPAN_RECENT]},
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
    const struct thinned_list *summaries = summaries_of(fleet_find(&timeline->fleet, until->id));
    size_t skipped = thinned_list_count_until(summaries, after);
    size_t count = skipped < until->step ? until->step - skipped : 0;
    size_t visits = count < most ? count : most;
    for (size_t i = 1; i <= visits; i++) {
        const struct kept_summary *kept =
            summaries->entries.items[skipped + i * count / visits - 1].data;
        visit(context, kept->summary);
    }
}

void timeline_pause(struct timeline *timeline, uint64_t id, uint64_t now_ns)
{
    const struct process *process = fleet_find(&timeline->fleet, id);
    if (!process)
        return;
    timeline_step(timeline, id, 0);
    if (!process->recorded && timeline->cursor < LIVE_EPOCH + now_ns)
        timeline->cursor = LIVE_EPOCH + now_ns;
}

void timeline_step(struct timeline *timeline, uint64_t id, long steps)
{
    const struct process *process = fleet_find(&timeline->fleet, id);
    if (!process)
        return;
    const struct thinned_list *summaries = summaries_of(process);
    long last = (long)summaries->entries.count - 1;
    long at =
        timeline->paused ? (long)thinned_list_count_until(summaries, timeline->cursor) - 1 : last;
    at += steps;
    timeline->cursor = summaries->entries.items[at < 0 ? 0 : at > last ? last : at].to_ns;
    timeline->paused = true;
}

void timeline_free(struct timeline *timeline)
{
    figures_free(&timeline->scratch);
    fleet_free(&timeline->fleet);
}
