/* The layout of a slow frame's timeline. */
#include "viewer/chart/timeline.h"

#include "protocol/figures.h"
#include "viewer/base/or_die.h"

#include <math.h>
#include <sys/param.h>

enum {
    SHORTEST_RANGE_NS = 10000,
    CAUSE_SPREAD = 4, /* the cause's longest call is at most so many times its shortest */
};

struct timeline_range timeline_bar_range(const struct timeline_bar *bar)
{
    double start_ns = (double)bar->call.start_ns;
    return (struct timeline_range){start_ns, start_ns + (double)bar->call.length_ns};
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_for_packing(const void *left, const void *right)
{
    const struct timeline_bar *a = left, *b = right;
    int order = compare_numbers(a->call.depth, b->call.depth);
    order = order ? order : compare_numbers(a->call.start_ns, b->call.start_ns);
    order = order ? order : compare_numbers(a->call.count, b->call.count);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_by_row(const void *left, const void *right)
{
    const struct timeline_bar *a = left, *b = right;
    return a->row != b->row ? compare_numbers(a->row, b->row) : compare_for_packing(a, b);
}

static void add_row(struct timeline *timeline, uint32_t lane)
{
    or_die(array_push(&timeline->rows))->lane = lane;
}

/* Puts each bar in the first row of its depth that is free by then. */
static void pack_bars(struct timeline *timeline, uint32_t lane, struct timeline_bar *bars,
                      size_t count)
{
    ARRAY(double) free_from_ns = {0}; /* of each row of the present depth */
    qsort(bars, count, sizeof *bars, compare_for_packing);
    for (struct timeline_bar *bar = bars; bar < bars + count; bar++) {
        if (bar > bars && bar->call.depth != bar[-1].call.depth)
            free_from_ns.count = 0;
        struct timeline_range range = timeline_bar_range(bar);
        size_t row = 0;
        while (row < free_from_ns.count && free_from_ns.items[row] > range.start_ns)
            row++;
        if (row == free_from_ns.count) {
            or_die(array_push(&free_from_ns));
            add_row(timeline, lane);
        }
        free_from_ns.items[row] = range.end_ns;
        bar->row = (uint32_t)(timeline->rows.count - free_from_ns.count + row);
    }
    array_free(&free_from_ns);
}

/* Time in no scope has no call to draw. Where it is the cause, the longest gap between the first
 * lane's outermost bars gets a bar, if that gap holds much of the time. */
static void add_unscoped(struct timeline *timeline, uint64_t unscoped_ns)
{
    struct timeline_bar longest = {.name = UNSCOPED_NAME, .unscoped = true};
    uint64_t free_from_ns = 0;
    array_sort(&timeline->bars, compare_for_packing);
    for (size_t i = 0; i <= timeline->bars.count; i++) {
        struct summary_call next = i < timeline->bars.count
                                       ? timeline->bars.items[i].call
                                       : (struct summary_call){.start_ns = timeline->length_ns};
        if (next.depth)
            continue;
        if (next.start_ns > free_from_ns + longest.call.length_ns)
            longest.call = (struct summary_call){.start_ns = free_from_ns,
                                                 .length_ns = next.start_ns - free_from_ns};
        free_from_ns = MAX(free_from_ns, next.start_ns + next.length_ns);
    }
    if (longest.call.length_ns > unscoped_ns / CAUSE_SPREAD)
        *or_die(array_push(&timeline->bars)) = longest;
}

static void add_lane(struct timeline *timeline, uint32_t lane, uint64_t unscoped_ns)
{
    const struct summary_detail *detail = timeline->detail;
    size_t first = timeline->bars.count;
    ARRAY_FOR_EACH (call, &detail->lanes.items[lane].calls)
        *or_die(array_push(&timeline->bars)) =
            (struct timeline_bar){.name = detail->names.items[call->name], .call = *call};
    if (unscoped_ns)
        add_unscoped(timeline, unscoped_ns);
    if (timeline->bars.count > first)
        pack_bars(timeline, lane, &timeline->bars.items[first], timeline->bars.count - first);
    else
        add_row(timeline, lane);
}

/* The usual calls of a scope, beside its one long call, are not the cause. */
static void mark_cause(struct timeline *timeline, const char *name, bool on_own, bool on_others)
{
    uint64_t longest_ns = 0;
    ARRAY_FOR_EACH (bar, &timeline->bars) {
        bool own = timeline->rows.items[bar->row].lane == 0;
        bar->cause = (own ? on_own : on_others) && strcmp(bar->name, name) == 0;
        longest_ns = MAX(longest_ns, bar->cause ? bar->call.length_ns : 0);
    }
    ARRAY_FOR_EACH (bar, &timeline->bars)
        bar->cause &= bar->call.length_ns >= longest_ns / CAUSE_SPREAD;
}

/* A fiber's frame has none: the first lane is then only the thread on which it ended. */
static bool has_own_scope(const struct summary_slow_frame *frame)
{
    ARRAY_FOR_EACH (blame, &frame->scopes)
        if (!blame_is_elsewhere(blame))
            return true;
    return false;
}

void timeline_build(struct timeline *timeline, const struct summary *summary,
                    const struct summary_slow_frame *frame)
{
    const struct summary_blame *cause =
        slow_frame_is_disturbed(frame) ? NULL : slow_frame_cause(frame);
    timeline->detail = &frame->detail;
    timeline->length_ns = MAX(frame->length_ns, 1);
    timeline->rows.count = timeline->bars.count = 0;
    bool unscoped = cause && !blame_is_elsewhere(cause) &&
                    strcmp(summary->paths.items[cause->path].name, UNSCOPED_NAME) == 0;
    for (uint32_t lane = 0; lane < frame->detail.lanes.count; lane++)
        add_lane(timeline, lane, unscoped && !lane ? cause->self_ns : 0);
    array_sort(&timeline->bars, compare_by_row);
    for (uint32_t i = 0; i < timeline->bars.count; i++) {
        struct timeline_row *row = &timeline->rows.items[timeline->bars.items[i].row];
        row->first = row->end ? row->first : i;
        row->end = i + 1;
    }
    if (cause)
        mark_cause(timeline, summary->paths.items[cause->path].name,
                   !blame_is_elsewhere(cause) || !has_own_scope(frame), blame_is_elsewhere(cause));
}

void timeline_free(struct timeline *timeline)
{
    array_free(&timeline->rows);
    array_free(&timeline->bars);
}

static bool outranks(const struct timeline_bar *a, const struct timeline_bar *b)
{
    if (a->cause != b->cause)
        return a->cause;
    return !a->call.idle != !b->call.idle ? !a->call.idle : a->call.length_ns > b->call.length_ns;
}

uint32_t timeline_main_bar(const struct timeline *timeline)
{
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i < timeline->bars.count; i++)
        if (best == NO_INDEX || outranks(&timeline->bars.items[i], &timeline->bars.items[best]))
            best = i;
    return best;
}

struct timeline_range timeline_main_range(const struct timeline *timeline)
{
    struct timeline_range busy = {INFINITY, 0};
    ARRAY_FOR_EACH (bar, &timeline->bars) {
        struct timeline_range own = timeline_bar_range(bar);
        if (bar->cause || (!bar->call.idle && timeline->rows.items[bar->row].lane == 0))
            busy = (struct timeline_range){fmin(busy.start_ns, own.start_ns),
                                           fmax(busy.end_ns, own.end_ns)};
    }
    double length_ns = busy.end_ns - busy.start_ns;
    if (!(length_ns > 0 && length_ns < (double)timeline->length_ns / 2))
        return timeline_range_around(timeline, 0, INFINITY);
    return timeline_range_around(timeline, busy.start_ns + length_ns / 2, 1.2 * length_ns);
}

/* Negative for ranges that lie apart. */
static double overlap_ns(struct timeline_range a, struct timeline_range b)
{
    return fmin(a.end_ns, b.end_ns) - fmax(a.start_ns, b.start_ns);
}

uint32_t timeline_bar_near(const struct timeline *timeline, uint32_t row,
                           struct timeline_range range)
{
    uint32_t best = NO_INDEX;
    double most_ns = -INFINITY;
    for (uint32_t i = timeline->rows.items[row].first; i < timeline->rows.items[row].end; i++) {
        double shared_ns = overlap_ns(timeline_bar_range(&timeline->bars.items[i]), range);
        if (shared_ns > most_ns) {
            most_ns = shared_ns;
            best = i;
        }
    }
    return best;
}

struct timeline_range timeline_range_around(const struct timeline *timeline, double middle_ns,
                                            double length_ns)
{
    double whole_ns = (double)timeline->length_ns;
    length_ns = fmin(fmax(length_ns, SHORTEST_RANGE_NS), whole_ns);
    double start_ns = fmax(0, fmin(middle_ns - length_ns / 2, whole_ns - length_ns));
    return (struct timeline_range){start_ns, start_ns + length_ns};
}

/* The cells from `first` up to `end`: at least one for a bar in the range, else none. */
struct cell_run {
    int first, end;
};

static struct cell_run cells_of(const struct timeline_bar *bar, struct timeline_range range,
                                int width)
{
    struct timeline_range own = timeline_bar_range(bar);
    if (own.end_ns < range.start_ns || own.start_ns > range.end_ns)
        return (struct cell_run){0, 0};
    double cell_ns = (range.end_ns - range.start_ns) / width;
    double from = fmax(0, (own.start_ns - range.start_ns) / cell_ns);
    double to = fmin(width, (own.end_ns - range.start_ns) / cell_ns);
    struct cell_run run = {(int)lround(from), (int)lround(to)};
    if (run.first < run.end)
        return run;
    int middle = MIN((int)((from + to) / 2), width - 1);
    return (struct cell_run){middle, middle + 1};
}

void timeline_fill_cells(const struct timeline *timeline, uint32_t row, struct timeline_range range,
                         uint32_t preferred, uint32_t *cells, int width)
{
    const struct timeline_bar *bars = timeline->bars.items;
    for (int cell = 0; cell < width; cell++)
        cells[cell] = NO_INDEX;
    for (uint32_t i = timeline->rows.items[row].first; i < timeline->rows.items[row].end; i++) {
        struct cell_run run = cells_of(&bars[i], range, width);
        for (int cell = run.first; cell < run.end; cell++) {
            uint32_t held = cells[cell];
            if (held == NO_INDEX || i == preferred ||
                (held != preferred && outranks(&bars[i], &bars[held])))
                cells[cell] = i;
        }
    }
}

double timeline_axis_step_ns(struct timeline_range range, int most_marks)
{
    double least_ns = (range.end_ns - range.start_ns) / MAX(most_marks, 1);
    double power = pow(10, floor(log10(least_ns)));
    double times = least_ns / power;
    return power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
}
