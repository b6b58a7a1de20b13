/* Watches summaries as they come for scopes whose cost shifts. */
#include "viewer/model/watch.h"

#include "viewer/base/keyed.h"
#include "viewer/model/fleet.h"

static const uint64_t sample_ns = 750000000; /* passed by every second summary */
/* By then a process that still runs has been heard, and is not mistaken for a predecessor. */
static const uint64_t first_sample_ns = 1750000000;
static const uint64_t forget_after_ns = 600000000000;
static const uint64_t located_within_ms = 5000;

struct watched_scope {
    uint64_t id;
    char *path;
    bool in_run;                /* false while it is known from the run before only */
    struct cost cost;           /* the run's, up to the latest sample */
    uint64_t loop;              /* as in a cost, of the samples in the finder */
    struct shift_finder finder; /* a sample's mark is its Unix time in milliseconds */
};

typedef ARRAY(struct watched_scope) watched_scopes;

/* A run, and the earlier ones of its program on its host that it took over from. */
struct watched_process {
    uint64_t id, program_and_host;
    uint64_t started_ms;
    uint64_t sampled_uptime_ns, sampled_ms; /* the end of the latest sample */
    uint64_t heard_ns;
    char *build, *earlier_build;
    watched_scopes scopes;
    struct map places; /* from a scope's id to its index in `scopes` */
};

static void process_free(struct watched_process *process)
{
    free(process->build);
    free(process->earlier_build);
    ARRAY_FOR_EACH (scope, &process->scopes)
        free(scope->path);
    array_free(&process->scopes);
    map_free(&process->places);
    free(process);
}

/* The place of the run that this one follows; else of an empty process, which may displace one
 * that has long been silent. */
static size_t find_predecessor(struct watch *watch, uint64_t program_and_host, uint64_t started_ms,
                               uint64_t now_ns)
{
    struct watched_process **oldest = NULL, **latest = NULL;
    ARRAY_FOR_EACH (process, &watch->processes) {
        if ((*process)->program_and_host == program_and_host &&
            (*process)->sampled_ms <= started_ms &&
            (!latest || (*process)->sampled_ms > (*latest)->sampled_ms))
            latest = process;
        if (!oldest || (*process)->heard_ns < (*oldest)->heard_ns)
            oldest = process;
    }
    if (latest) {
        map_remove(&watch->places, (*latest)->id);
        return (size_t)(latest - watch->processes.items);
    }
    if (oldest && (watch->processes.count == FLEET_MAX_PROCESSES ||
                   (*oldest)->heard_ns + forget_after_ns < now_ns)) {
        map_remove(&watch->places, (*oldest)->id);
        process_free(*oldest);
    } else {
        oldest = or_die(array_push(&watch->processes));
    }
    *oldest = or_die(calloc(1, sizeof **oldest));
    return (size_t)(oldest - watch->processes.items);
}

/* Keeps the scopes of the run that has ended, so that the list does not grow run after run. */
static void hand_over_scopes(struct watched_process *process)
{
    watched_scopes former = process->scopes;
    process->scopes = (watched_scopes){0};
    map_free(&process->places);
    ARRAY_FOR_EACH (scope, &former) {
        if (scope->in_run)
            *keyed_item(&process->scopes, &process->places, scope->id) = (struct watched_scope){
                scope->id, scope->path, .loop = scope->loop, .finder = scope->finder};
        else
            free(scope->path);
    }
    array_free(&former);
}

static struct watched_process *find_process(struct watch *watch, const struct summary *summary,
                                            uint64_t now_ns)
{
    const uint64_t *known = map_find(&watch->places, process_id(summary));
    if (known)
        return watch->processes.items[*known];

    uint64_t program_and_host = hash_text(hash_text(0, summary->name), summary->host);
    uint64_t started_ms = summary->time_ms - summary->uptime_ns / 1000000;
    size_t place = find_predecessor(watch, program_and_host, started_ms, now_ns);
    struct watched_process *process = watch->processes.items[place];
    process->id = process_id(summary);
    process->program_and_host = program_and_host;
    process->started_ms = process->sampled_ms = started_ms;
    process->sampled_uptime_ns = 0;
    free(process->earlier_build);
    process->earlier_build = process->build;
    process->build = or_die(strdup(summary->build));
    hand_over_scopes(process);
    or_die(map_put(&watch->places, process->id, place));
    return process;
}

static void announce(const struct watch *watch, const struct watched_process *process,
                     const struct watched_scope *scope, const struct shift *shift)
{
    const struct summary *summary = watch->reading.figures.summary;
    double work_ms = loop_figures(summary, headline_loop(summary), SPAN_RUN).work_ms;
    if (change_negligible(shift->after_ms - shift->before_ms, work_ms))
        return;
    bool new_build = process->earlier_build &&
                     strcmp(process->earlier_build, process->build) != 0 &&
                     shift->at <= process->started_ms + located_within_ms;
    watch->take(watch->context,
                &(struct scope_shift){summary->name, scope->path, summary->host, summary->build,
                                      NULL, new_build ? process->earlier_build : NULL,
                                      (int64_t)(new_build ? process->started_ms : shift->at),
                                      shift->before_ms, shift->after_ms, scope->loop != 0});
}

static void add_sample(const struct watch *watch, const struct watched_process *process,
                       struct watched_scope *scope, double ms)
{
    struct shift shift;
    if (shift_finder_add(&scope->finder, ms, process->sampled_ms, &shift))
        announce(watch, process, scope, &shift);
}

/* A new scope cost nothing in the frames before it, which are sampled first. */
static void start_from_nothing(const struct watched_process *process, struct watched_scope *scope)
{
    const struct shift_finder *frames =
        &process->scopes.items[*map_find(&process->places, hash_text(0, FRAME_PATH))].finder;
    struct shift none;
    for (unsigned i = 0; i + 1 < frames->count; i++)
        shift_finder_add(&scope->finder, 0, frames->marks[i], &none);
}

static void sample_scope(struct watch *watch, struct watched_process *process,
                         const struct scope_reading *reading)
{
    struct watched_scope *scope = keyed_item(&process->scopes, &process->places, reading->id);
    if (!scope->path)
        scope->path = or_die(strdup(reading_path(&watch->reading, reading)));
    struct cost cost = cost_since(reading->cost, scope->cost);
    scope->id = reading->id;
    scope->in_run = true;
    scope->cost = reading->cost;
    if (cost.units == 0 || (scope->loop && !cost.loop))
        return;
    if (cost.loop && !scope->loop) {
        scope->finder.count = 0;
        if (reading->row && reading->loop == headline_loop(watch->reading.figures.summary))
            start_from_nothing(process, scope);
    }
    scope->loop = cost.loop;
    add_sample(watch, process, scope, cost_mean_ms(cost));
}

void watch_add(struct watch *watch, const struct summary *summary, uint64_t now_ns)
{
    if (summary->uptime_ns < first_sample_ns)
        return;
    struct watched_process *process = find_process(watch, summary, now_ns);
    process->heard_ns = now_ns;
    if (summary->uptime_ns < process->sampled_uptime_ns + sample_ns)
        return;

    reading_take(&watch->reading, summary);
    ARRAY_FOR_EACH (scope, &watch->reading.scopes)
        if (!scope->idle)
            sample_scope(watch, process, scope);
    uint64_t headline = cost_of_loop(summary, headline_loop(summary), SPAN_RUN).loop;
    ARRAY_FOR_EACH (scope, &process->scopes)
        if (!scope->in_run && headline && scope->loop == headline)
            add_sample(watch, process, scope, 0);
    process->sampled_uptime_ns = summary->uptime_ns;
    process->sampled_ms = summary->time_ms;
}

void watch_free(struct watch *watch)
{
    ARRAY_FOR_EACH (process, &watch->processes)
        process_free(*process);
    array_free(&watch->processes);
    map_free(&watch->places);
    reading_free(&watch->reading);
}
