/* A path at or under a request's goes by the requests of that kind. In a server the rest goes by
 * all requests, and in other programs by frames. What runs only at start-up goes by its calls. */
#include "viewer/model/change/measure.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

/* Where some of the time of a context or a row is spent. */
enum {
    IN_REQUESTS = 1,
    OUT_OF_REQUESTS = 2,
    AROUND_REQUESTS = 4,
    IN_FRAMES = 8,
};

struct path_calls {
    bool is_request;
    uint32_t kind; /* the nearest path at or above it that is a request's, or NO_INDEX */
    double count;
};

static void find_kinds(struct measures *measures)
{
    const struct summary *summary = measures->figures->summary;
    or_die(array_resize(&measures->paths, summary->paths.count));
    struct path_calls *paths = measures->paths.items;
    ARRAY_FOR_EACH (context, &summary->contexts) {
        paths[context->path].is_request |= context->request;
        paths[context->path].count += (double)context->in[SPAN_RUN].calls.count;
    }
    for (uint32_t i = 0; i < summary->paths.count; i++) {
        uint32_t parent = summary->paths.items[i].parent;
        uint32_t above = parent == NO_INDEX ? NO_INDEX : paths[parent].kind;
        paths[i].kind = paths[i].is_request ? i : above;
    }
}

static void find_flags(struct measures *measures)
{
    const struct figures *figures = measures->figures;
    const struct summary_context *contexts = figures->summary->contexts.items;
    size_t count = figures->summary->contexts.count;
    uint8_t *flags = or_die(calloc(count + 1, sizeof *flags));
    for (size_t i = 0; i < count; i++) {
        flags[i] = measures->kinds.of_context.items[i] != NO_INDEX ? IN_REQUESTS : OUT_OF_REQUESTS;
        flags[i] |= contexts[i].in[SPAN_RUN].framed_self_ns > 0 ? IN_FRAMES : 0;
    }

    or_die(array_resize(&measures->row_flags, figures->rows.count));
    uint8_t *rows = measures->row_flags.items;
    for (size_t i = count; i--;) {
        if (contexts[i].caller != NO_INDEX && flags[i] & (IN_REQUESTS | AROUND_REQUESTS))
            flags[contexts[i].caller] |= AROUND_REQUESTS;
        rows[figures->row_of_context.items[i]] |= flags[i];
    }
    for (size_t i = figures->rows.count; i--;)
        if (figures->rows.items[i].parent != NO_INDEX)
            rows[figures->rows.items[i].parent] |= rows[i];
    free(flags);
}

void measures_prepare(struct measures *measures, const struct figures *figures)
{
    measures->figures = figures;
    measures->headline = headline_loop(figures->summary);
    measures->requests = requests_loop(figures->summary);
    measures->leading = leading_frame_loop(figures->summary);
    measures->of_child = summary_is_child(figures->summary);
    measures->paths.count = measures->row_flags.count = 0;
    request_kinds_find(&measures->kinds, figures->summary);
    if (measures->requests == NO_INDEX)
        return;
    or_die(measures->kinds.of_context.count == figures->summary->contexts.count);
    find_kinds(measures);
    find_flags(measures);
}

void measures_free(struct measures *measures)
{
    array_free(&measures->paths);
    array_free(&measures->row_flags);
    request_kinds_free(&measures->kinds);
}

/* An event loop turns as often as events come, while its timers keep to the clock. The first
 * release did not say whether a loop is paced, and sent no lengths. */
static enum exposure exposure_of_frames(const struct summary *summary, uint32_t thread)
{
    if (thread == NO_INDEX)
        return EXPOSED_TO_NOTHING;
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    bool waits =
        frames->length_histogram && !loop->paced && frames->work.sum_ns < frames->length_ns / 2;
    return waits ? EXPOSED_TO_TRAFFIC : EXPOSED_TO_NOTHING;
}

static struct measure per_call(const struct row_figures *run)
{
    struct cost cost =
        run->count > 0 ? (struct cost){run->calls_ms, run->count, 0} : (struct cost){0};
    return (struct measure){cost, run->count, NO_INDEX, NO_INDEX, false, EXPOSED_TO_NOTHING};
}

static struct measure per_frame(const struct figures *figures, const struct row *row, uint32_t loop,
                                enum exposure exposure)
{
    struct cost cost = cost_of_loop(figures->summary, loop);
    struct row_cost own =
        cost.loop ? figures_row_cost(figures, row, loop, SPAN_RUN) : (struct row_cost){0};
    if (!(own.total_ms > 0))
        return per_call(&row->in[SPAN_RUN]);
    cost.ms = own.total_ms;
    return (struct measure){cost, own.calls, loop, NO_INDEX, false, exposure};
}

static struct measure per_request(const struct measures *measures, double ms, double calls,
                                  enum exposure exposure)
{
    struct cost cost = cost_of_loop(measures->figures->summary, measures->requests);
    cost.ms = ms;
    return (struct measure){cost, calls, measures->requests, NO_INDEX, false, exposure};
}

/* Where the figures go by requests too, they leave out what a loop did before its first mark. */
static struct measure row_per_request(const struct measures *measures, const struct row *row,
                                      enum exposure exposure)
{
    const struct row_figures *run = &row->in[SPAN_RUN];
    if (row->loop == measures->requests && run->frame_ms > 0)
        return per_frame(measures->figures, row, row->loop, exposure);
    return per_request(measures, run->total_ms, run->count, exposure);
}

static struct measure per_request_of_kind(const struct measures *measures, const struct row *row)
{
    const struct summary_path *paths = measures->figures->summary->paths.items;
    uint32_t kind = measures->paths.items[row->path].kind;
    uint64_t key = 0;
    for (uint32_t path = kind; path != NO_INDEX; path = paths[path].parent)
        key = hash_text(key, paths[path].name);

    const struct row_figures *run = &row->in[SPAN_RUN];
    struct cost cost = {run->total_ms, measures->paths.items[kind].count, key | COST_OF_REQUESTS};
    if (cost.units == 0)
        return per_call(run);
    return (struct measure){cost, run->count,        measures->requests,
                            kind, row->path == kind, EXPOSED_TO_NOTHING};
}

struct measure measure_of_row(const struct measures *measures, const struct row *row)
{
    const struct figures *figures = measures->figures;
    const struct row_figures *run = &row->in[SPAN_RUN];
    /* A child's last summary mostly comes before its job has ended. */
    if (measures->of_child && run->count == 0)
        return per_call(&(struct row_figures){.count = 1, .calls_ms = run->total_ms});
    if (measures->requests == NO_INDEX)
        return per_frame(figures, row, row->loop, exposure_of_frames(figures->summary, row->loop));
    if (measures->paths.items[row->path].kind != NO_INDEX)
        return per_request_of_kind(measures, row);

    uint8_t flags = measures->row_flags.items[row - figures->rows.items];
    if (!(flags & OUT_OF_REQUESTS))
        return row_per_request(measures, row, EXPOSED_TO_MIX);
    bool meets_requests = flags & (IN_REQUESTS | AROUND_REQUESTS);
    if (measures->headline != measures->requests && row->loop != measures->requests)
        return per_frame(figures, row, row->loop,
                         meets_requests ? EXPOSED_TO_TRAFFIC : EXPOSED_TO_NOTHING);
    bool outside_frames = measures->leading != NO_INDEX && !(flags & IN_FRAMES);
    if (!meets_requests && (run->count <= 1 || outside_frames))
        return per_call(run);
    return row_per_request(measures, row, EXPOSED_TO_TRAFFIC);
}

struct cost cost_of_suspension(const struct measures *measures, const struct row *row,
                               struct measure measure)
{
    const struct figures *figures = measures->figures;
    struct cost cost = {0, measure.cost.units, measure.cost.loop};
    for (uint32_t i = row->first_context; i != NO_INDEX; i = figures->next_context.items[i])
        cost.ms += request_kinds_suspended_ns(&measures->kinds, i, SPAN_RUN) / 1e6;
    return cost;
}

static bool runs_in_frames_of(const struct figures *figures, const struct row *row, uint32_t loop)
{
    const struct summary_thread *group = &figures->summary->threads.items[loop];
    return group->marks_frames && !group->requests &&
           figures_row_cost(figures, row, loop, SPAN_RUN).ran_in_loop;
}

size_t measure_in_each_loop(const struct measures *measures, const struct row *row,
                            struct measure each[MEASURED_LOOPS])
{
    const struct figures *figures = measures->figures;
    each[0] = measure_of_row(measures, row);
    size_t count = 1, most = cost_unit(each[0].cost) == PER_FRAME ? MEASURED_LOOPS : 1;
    for (uint32_t loop = 0; loop < figures->summary->threads.count && count < most; loop++) {
        if (loop == row->loop || !runs_in_frames_of(figures, row, loop))
            continue;
        enum exposure exposure = measures->requests == NO_INDEX
                                     ? exposure_of_frames(figures->summary, loop)
                                     : each[0].exposure;
        each[count++] = per_frame(figures, row, loop, exposure);
    }
    return count;
}

struct measure measure_of_loop(const struct measures *measures, uint32_t thread)
{
    struct cost work = cost_of_loop(measures->figures->summary, thread);
    struct measure own = {work, work.units, thread, NO_INDEX, true, EXPOSED_TO_NOTHING};
    if (measures->requests == NO_INDEX) {
        own.exposure = exposure_of_frames(measures->figures->summary, thread);
        return own;
    }
    if (thread != measures->requests && measures->headline == measures->requests)
        return per_request(measures, work.ms, work.units, EXPOSED_TO_TRAFFIC);
    if (thread == measures->requests)
        own.exposure = EXPOSED_TO_MIX;
    if (loop_serves_requests(measures->figures->summary, thread))
        own.exposure = EXPOSED_TO_TRAFFIC;
    return own;
}
