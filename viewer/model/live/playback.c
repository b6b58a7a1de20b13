/* The fleet and its past. The last summary kept of each process is the one that it has now. */
#include "viewer/model/live/playback.h"

#include "viewer/base/or_die.h"
#include "viewer/model/lateness.h"

/* One axis holds all processes: recordings by their own dates, and after all of those, live
 * processes by when we heard them, so that no sender's clock matters. */
#define LIVE_EPOCH (UINT64_C(1) << 63)

struct kept_summary {
    struct summary *summary;
    uint64_t late_ns;
    struct heaviest_path heaviest[SPAN_COUNT];
    uint32_t worst_loop[SPAN_COUNT];
    enum loop_health health;
    struct main_request main_request;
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
    struct playback *playback = context;
    struct past *past = data;
    playback->kept_bytes -= past->summaries.bytes;
    playback->trend_bytes -= past->trend.points.bytes;
    thinned_list_free(&past->summaries);
    trend_free(&past->trend);
    free(past);
}

static struct thinned_list *summaries_of(const struct process *process)
{
    struct past *past = process->data;
    return &past->summaries;
}

/* `figures` are those of the process's latest summary. */
static void keep_summary(const struct process *process, const struct figures *figures)
{
    struct thinned_list *summaries = summaries_of(process);
    struct kept_summary *kept = or_die(malloc(sizeof *kept));
    kept->summary = summary_hold(process->summary);
    kept->late_ns = process->late_ns;
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        kept->heaviest[span] = heaviest_path(figures, span);
        kept->worst_loop[span] = worst_loop(process->summary, span);
    }
    kept->main_request = main_request_of(process->summary);
    kept->health = loop_health(process->summary, kept->worst_loop[SPAN_RECENT]);

    uint64_t time = process->recorded ? process->summary->time_ms * 1000000 % LIVE_EPOCH
                                      : LIVE_EPOCH + process->heard_ns;
    size_t count = summaries->entries.count;
    if (count && time <= summaries->entries.items[count - 1].to_ns)
        time = summaries->entries.items[count - 1].to_ns + 1;
    size_t size = sizeof *kept + summary_bytes(process->summary);
    thinned_list_add(summaries, (struct thinned_entry){time, time, kept, size});
}

/* Gives the process one of `shares` equal parts of the budgets. SIZE_MAX leaves only its ends. */
static void past_thin(struct playback *playback, const struct process *process, size_t shares)
{
    struct past *past = process->data;
    struct thinning thinning = {
        .max_bytes = PLAYBACK_SUMMARY_BYTES / shares,
        .max_entries = process->recorded ? SIZE_MAX : PLAYBACK_LIVE_ENTRIES,
        .evenly = process->recorded,
        .keep_ns = playback->paused ? playback->cursor : UINT64_MAX,
    };
    playback->kept_bytes -= past->summaries.bytes;
    thinned_list_thin(&past->summaries, &thinning);
    playback->kept_bytes += past->summaries.bytes;

    thinning.max_bytes = PLAYBACK_TREND_BYTES / shares;
    thinning.keep_ns = UINT64_MAX;
    thinning.merge = trend_merge_points;
    playback->trend_bytes -= past->trend.points.bytes;
    thinned_list_thin(&past->trend.points, &thinning);
    playback->trend_bytes += past->trend.points.bytes;
}

static bool over_budget(const struct playback *playback)
{
    return playback->kept_bytes > PLAYBACK_SUMMARY_BYTES ||
           playback->trend_bytes > PLAYBACK_TREND_BYTES;
}

/* A process may hold more than its share for as long as the others leave room. */
static void keep_to_budget(struct playback *playback, const struct process *grown)
{
    size_t count = playback->fleet.processes.count;
    past_thin(playback, grown, 1);
    for (size_t shares = 1; shares < count && over_budget(playback);) {
        shares += shares < count - shares ? shares : count - shares;
        ARRAY_FOR_EACH (process, &playback->fleet.processes)
            past_thin(playback, *process, shares);
    }
}

/* So that restarts do not make the viewer grow, only the latest runs to end keep their past. */
static void forget_earlier_runs(struct playback *playback, uint64_t now_ns)
{
    const struct process *latest[PLAYBACK_ENDED_RUNS] = {0};
    ARRAY_FOR_EACH (process, &playback->fleet.processes) {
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
            past_thin(playback, earlier, SIZE_MAX);
    }
}

const struct process *playback_add(struct playback *playback, const struct arrival *arrival)
{
    playback->fleet.release = past_free;
    playback->fleet.context = playback;
    struct process *process = fleet_add(&playback->fleet, arrival);
    if (!process)
        return NULL;
    if (!process->data) {
        process->data = or_die(calloc(1, sizeof(struct past)));
        summaries_of(process)->release = kept_summary_free;
        if (!playback->paused)
            forget_earlier_runs(playback, arrival->received_ns);
    }
    struct past *past = process->data;

    size_t kept_bytes = past->summaries.bytes, trend_bytes = past->trend.points.bytes;
    const struct figures *figures = arrival->figures ? arrival->figures : &playback->scratch;
    if (!arrival->figures)
        or_die(figures_compute(&playback->scratch, process->summary, FIGURES_DEFAULT));
    trend_add(&past->trend, figures);
    keep_summary(process, figures);
    playback->kept_bytes += past->summaries.bytes - kept_bytes;
    playback->trend_bytes += past->trend.points.bytes - trend_bytes;
    keep_to_budget(playback, process);
    return process;
}

bool playback_view(const struct playback *playback, uint64_t id, uint64_t now_ns,
                   struct process_view *view)
{
    const struct process *process = fleet_find(&playback->fleet, id);
    if (!process)
        return false;
    const struct past *past = process->data;
    size_t steps = past->summaries.entries.count;
    size_t step =
        playback->paused ? thinned_list_count_until(&past->summaries, playback->cursor) : steps;
    if (!step)
        return false;
    const struct thinned_entry *entry = &past->summaries.entries.items[step - 1];
    const struct kept_summary *kept = entry->data;

    struct process then = *process;
    if (playback->paused) {
        then.summary = kept->summary;
        then.vanished &= step == steps;
        then.heard_ns = entry->to_ns;
        /* A gap before a later summary may be due to our thinning, so it is not silence. */
        now_ns = step == steps ? playback->cursor : entry->to_ns;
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
        .worst_loop = {kept->worst_loop[SPAN_RUN], kept->worst_loop[SPAN_RECENT]},
        .health = kept->health,
        .main_request = kept->main_request,
        .time = entry->to_ns,
        .step = step,
        .steps = steps,
    };
    return true;
}

void playback_replay(const struct playback *playback, const struct process_view *until,
                     uint64_t after, size_t most, void (*visit)(void *, const struct summary *),
                     void *context)
{
    const struct thinned_list *summaries = summaries_of(fleet_find(&playback->fleet, until->id));
    size_t skipped = thinned_list_count_until(summaries, after);
    size_t count = skipped < until->step ? until->step - skipped : 0;
    size_t visits = count < most ? count : most;
    for (size_t i = 1; i <= visits; i++) {
        const struct kept_summary *kept =
            summaries->entries.items[skipped + i * count / visits - 1].data;
        visit(context, kept->summary);
    }
}

void playback_pause(struct playback *playback, uint64_t id, uint64_t now_ns)
{
    const struct process *process = fleet_find(&playback->fleet, id);
    if (!process)
        return;
    playback_step(playback, id, 0);
    if (!process->recorded && playback->cursor < LIVE_EPOCH + now_ns)
        playback->cursor = LIVE_EPOCH + now_ns;
}

void playback_step(struct playback *playback, uint64_t id, long steps)
{
    const struct process *process = fleet_find(&playback->fleet, id);
    if (!process)
        return;
    const struct thinned_list *summaries = summaries_of(process);
    long last = (long)summaries->entries.count - 1;
    long at =
        playback->paused ? (long)thinned_list_count_until(summaries, playback->cursor) - 1 : last;
    at += steps;
    playback->cursor = summaries->entries.items[at < 0 ? 0 : at > last ? last : at].to_ns;
    playback->paused = true;
}

void playback_free(struct playback *playback)
{
    figures_free(&playback->scratch);
    fleet_free(&playback->fleet);
}
