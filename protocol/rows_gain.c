/* Which loop each row is measured against, and what that loop would gain if the row were faster. */
#include "protocol/rows.h"

#include <sys/param.h>

#define FOR_EACH_PART(index, figures, row)                        \
    for (uint32_t index = (row)->first_part; (index) != NO_INDEX; \
         (index) = (figures)->parts.items[index].next)

static double time_in_loop(const struct figures *figures, const struct row *row, uint32_t loop)
{
    double ns = 0;
    FOR_EACH_PART (i, figures, row)
        if (figures->parts.items[i].loop == loop)
            ns += figures->parts.items[i].in[SPAN_RUN].all_ns[BASIS_ALL];
    return ns;
}

/* The one in which it spends most time, of those that go on if there are any. But figures of two
 * loops cannot be compared, so a row stays with its parent's loop unless it has hardly anything to
 * do with that. */
static uint32_t choose_loop(const struct figures *figures, const struct row *row, uint32_t headline)
{
    uint32_t requests = NO_INDEX, loop = headline;
    double most_ns = -1;
    bool any_goes_on = false;
    FOR_EACH_PART (i, figures, row) {
        const struct row_part *part = &figures->parts.items[i];
        if (part->loop == NO_INDEX || part->loop == requests)
            continue;
        double ns = part->in[SPAN_RUN].all_ns[BASIS_ALL];
        if (loop_is_requests(figures->summary, part->loop)) {
            requests = part->loop;
            ns = time_in_loop(figures, row, requests);
        }
        bool goes_on = part->loop == headline || !loop_has_ended(figures->summary, part->loop);
        if (goes_on == any_goes_on ? ns >= most_ns : goes_on) {
            any_goes_on = goes_on;
            loop = part->loop;
            most_ns = ns;
        }
    }
    if (row->parent == NO_INDEX)
        return loop;
    uint32_t inherited = figures->rows.items[row->parent].loop;
    return time_in_loop(figures, row, inherited) >= most_ns / 10 ? inherited : loop;
}

/* What another loop runs is no part of this one's frames. But a thread's frames hold its requests,
 * and a request is one wherever it runs. */
static bool counts_for(const struct figures *figures, const struct row_part *part, uint32_t loop)
{
    return part->loop == loop || part->loop == NO_INDEX || part->thread == loop ||
           (part->in_request && loop_is_requests(figures->summary, loop));
}

static enum basis basis_of(const struct figures *figures, uint32_t loop)
{
    if (loop_is_requests(figures->summary, loop))
        return BASIS_REQUESTS;
    return loop == figures->leading_loop ? BASIS_FRAMES : BASIS_EARLY_FRAMES;
}

/* What a row is measured against, in one span. */
struct loop_work {
    enum span span;
    enum basis basis;
    double count, ns; /* of frames or requests */
};

static struct loop_work work_of(const struct figures *figures, const struct row_scratch *scratch,
                                uint32_t loop, enum span span)
{
    const struct durations *work = &figures->summary->threads.items[loop].frames[span].work;
    enum basis basis = basis_of(figures, loop);
    return (struct loop_work){span, basis, (double)work->count,
                              basis == BASIS_REQUESTS ? scratch->request_work_ns[span]
                                                      : work->sum_ns};
}

/* How much of a loop's work is due to a row: at least, most likely, and at most. */
struct due {
    double low_ns, best_ns, high_ns;
};

/* The best estimate takes the loop to wait for the threads that have no loop of their own, and
 * those to share the row's calls in a frame evenly. */
static struct due due_to(const struct figures *figures, const struct row *row,
                         const struct loop_work *work)
{
    struct due due = {0};
    double shared_ns = 0, calls = 0, threads = 0;
    FOR_EACH_PART (i, figures, row) {
        const struct row_part *part = &figures->parts.items[i];
        const struct summary_thread *group = &figures->summary->threads.items[part->thread];
        double ns = part->in[work->span].busy_ns[work->basis];
        bool own = part->loop == row->loop;
        double members = own ? 1 : MAX(1, MAX(group->members, group->alive));
        /* A thread cannot be waited for longer than the loop works. What runs in no scope is mostly
         * a library's own affair, as mixing sound is. */
        bool awaited =
            part->loop == NO_INDEX && row->path != NO_INDEX && ns / members <= 1.1 * work->ns;
        due.high_ns += counts_for(figures, part, row->loop) ? ns : 0;
        due.low_ns += own ? ns : 0;
        if (ns > 0 && (own || awaited)) {
            due.best_ns = fmax(due.best_ns, ns / members);
            shared_ns += ns;
            calls += part->calls[work->span];
            threads += members;
        }
    }
    double at_once = fmax(fmin(threads, calls / work->count), 1);
    due.best_ns = fmax(fmax(due.best_ns, due.low_ns), shared_ns / at_once);
    return due;
}

/* Amdahl's law: how much faster the whole gets when a part of it is `speedup` times as fast. */
static double whole_speedup(double whole, double part, double speedup)
{
    part = fmin(part, whole);
    return ratio(whole, whole - part + part / speedup);
}

static struct row_cost cost_of(const struct figures *figures, const struct row *row, uint32_t loop,
                               enum span span)
{
    enum basis basis = basis_of(figures, loop);
    struct row_cost cost = {0};
    FOR_EACH_PART (i, figures, row) {
        const struct row_part *part = &figures->parts.items[i];
        if (!counts_for(figures, part, loop))
            continue;
        cost.total_ms += part->in[span].all_ns[basis] / NS_PER_MS;
        cost.self_ms += part->own[span][basis].self_ns / NS_PER_MS;
        cost.calls += part->own[span][basis].count;
        cost.work_ms += part->loop == loop ? part->in[span].busy_ns[basis] / NS_PER_MS : 0;
        cost.ran_in_loop |= part->loop == loop && part->in[span].all_ns[basis] > 0;
    }
    return cost;
}

/* A function's self time is what its callees leave. */
struct row_cost figures_row_cost(const struct figures *figures, const struct row *row,
                                 uint32_t loop, enum span span)
{
    struct row_cost cost = cost_of(figures, row, loop, span);
    if (row_is_estimate(row)) {
        const struct row *rows = figures->rows.items;
        double ms = cost.total_ms;
        for (uint32_t i = row->first_child; i != NO_INDEX; i = rows[i].next_sibling)
            ms -= cost_of(figures, &rows[i], loop, span).total_ms;
        cost.self_ms = ms * NS_PER_MS >= 1 ? ms : 0;
    }
    cost.calls = isnan(row->in[span].count) ? NAN : cost.calls;
    return cost;
}

static void set_costs(const struct figures *figures, struct row *row, const struct loop_work *work)
{
    struct row_cost cost = figures_row_cost(figures, row, row->loop, work->span);
    struct row_figures *out = &row->in[work->span];
    out->frame_ms = ratio(cost.total_ms, work->count);
    out->frame_self_ms = ratio(cost.self_ms, work->count);
    out->frame_calls = ratio(cost.calls, work->count);
    out->framed_work_ms = cost.work_ms;
}

static void set_gain(const struct figures *figures, struct row *row, const struct loop_work *work)
{
    struct row_figures *out = &row->in[work->span];
    struct due due = due_to(figures, row, work);
    double work_ns = work->ns, speedup = figures->request.speedup;
    if (!(work->count > 0 && work_ns > 0))
        return;
    out->work_percent = fmin(100 * due.low_ns / work_ns, 100);
    out->work_percent_best = fmin(100 * due.best_ns / work_ns, 100);
    if (!(due.high_ns > 0))
        return;
    double low_ns = fmin(due.low_ns, work_ns), uncapped_fps = 1e9 * work->count / work_ns;
    out->saved_ms = (low_ns - low_ns / speedup) / work->count / NS_PER_MS;
    out->speedup = whole_speedup(work_ns, due.low_ns, speedup);
    out->speedup_best = whole_speedup(work_ns, due.best_ns, speedup);
    out->speedup_high = whole_speedup(work_ns, due.high_ns, speedup);
    out->half_cut_fps = uncapped_fps * out->speedup;
    out->half_cut_fps_best = uncapped_fps * out->speedup_best;
    out->half_cut_fps_high = uncapped_fps * out->speedup_high;
}

static void set_gain_without_loop(const struct figures *figures, struct row *row, enum span span,
                                  double work_ns, double unmeasured_ns)
{
    struct row_figures *out = &row->in[span];
    double busy_ns = row_time(figures, row, span).busy_ns[BASIS_ALL];
    out->framed_work_ms = 0;
    if (row->path == NO_INDEX || !row_is_unscoped(figures, row))
        out->work_percent_best = clamp(100 * ratio(busy_ns, work_ns + unmeasured_ns), 0, 100);
    if (row_is_unscoped(figures, row))
        return;
    out->work_percent = clamp(100 * ratio(busy_ns, work_ns), 0, 100);
    if (busy_ns > 0)
        out->speedup = out->speedup_best = out->speedup_high =
            whole_speedup(work_ns, busy_ns, figures->request.speedup);
}

/* To make a row faster is to make its children so, and so its estimate is at least theirs. */
static void raise_parents(struct figures *figures)
{
    struct row *rows = figures->rows.items;
    for (size_t i = figures->rows.count; i--;) {
        if (rows[i].parent == NO_INDEX || rows[rows[i].parent].loop != rows[i].loop ||
            row_is_estimate(&rows[i]) != row_is_estimate(&rows[rows[i].parent]))
            continue;
        for (int span = 0; span < SPAN_COUNT; span++) {
            const struct row_figures *child = &rows[i].in[span];
            struct row_figures *parent = &rows[rows[i].parent].in[span];
            if (child->speedup_best > parent->speedup_best) {
                parent->work_percent_best = child->work_percent_best;
                parent->speedup_best = child->speedup_best;
                parent->half_cut_fps_best = child->half_cut_fps_best;
            }
        }
    }
}

void rows_set_gains(struct figures *figures, const struct row_scratch *scratch)
{
    double scoped_busy_ns[SPAN_COUNT], unmeasured_ns[SPAN_COUNT] = {0};
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        scoped_busy_ns[span] = scratch->root[span].busy_ns[BASIS_ALL];
        if (scratch->headline != NO_INDEX)
            continue; /* every row has a loop */
        ARRAY_FOR_EACH (row, &figures->rows) {
            if (row_is_unscoped(figures, row) && !row_is_estimate(row))
                scoped_busy_ns[span] -= row_time(figures, row, span).busy_ns[BASIS_ALL];
            if (row->kind == ROW_THREAD)
                unmeasured_ns[span] += row_time(figures, row, span).busy_ns[BASIS_ALL];
        }
    }
    ARRAY_FOR_EACH (row, &figures->rows) {
        row->loop = choose_loop(figures, row, scratch->headline);
        row->in_headline = row->loop == scratch->headline;
        for (enum span span = 0; span < SPAN_COUNT; span++) {
            if (row->loop == NO_INDEX) {
                set_gain_without_loop(figures, row, span, scoped_busy_ns[span],
                                      unmeasured_ns[span]);
                continue;
            }
            struct loop_work work = work_of(figures, scratch, row->loop, span);
            set_costs(figures, row, &work);
            set_gain(figures, row, &work);
        }
    }
    raise_parents(figures);
}
