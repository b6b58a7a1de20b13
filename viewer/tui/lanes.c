/* The widget that draws a timeline. */
#include "viewer/tui/lanes.h"

#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum {
    MARK_SPACING = 10,
    LEAST_NAME = 2, /* of a bar; less than this says nothing */
};

enum bar_kind {
    BAR_CAUSE,
    BAR_CALL,
    BAR_SHORT_CALLS,
    BAR_IDLE,
    BAR_KINDS,
};

/* The filling tells them apart without colour. */
static const struct {
    const char *filling, *meaning;
    enum style style;
} kinds[BAR_KINDS] = {
    [BAR_CAUSE] = {"━", "the cause", STYLE_CAUSE},
    [BAR_CALL] = {"─", "a call", STYLE_BAR},
    [BAR_SHORT_CALLS] = {"┆", "many short calls", STYLE_BAR},
    [BAR_IDLE] = {"·", "idle", STYLE_FAINT},
};

static enum bar_kind kind_of(const struct timeline_bar *bar)
{
    if (bar->cause)
        return BAR_CAUSE;
    return bar->call.idle ? BAR_IDLE : bar->call.count ? BAR_SHORT_CALLS : BAR_CALL;
}

static double length_of(struct timeline_range range)
{
    return range.end_ns - range.start_ns;
}

static double middle_of(struct timeline_range range)
{
    return (range.start_ns + range.end_ns) / 2;
}

/* The part of the selection that is in view; without one, all that is in view. */
static struct timeline_range focus_of(const struct lanes *lanes)
{
    if (lanes->bar == NO_INDEX)
        return lanes->range;
    struct timeline_range bar = timeline_bar_range(&lanes->timeline.bars.items[lanes->bar]);
    struct timeline_range seen = {fmax(bar.start_ns, lanes->range.start_ns),
                                  fmin(bar.end_ns, lanes->range.end_ns)};
    return length_of(seen) < 0 ? lanes->range : seen;
}

static void select_bar(struct lanes *lanes, uint32_t bar)
{
    lanes->bar = bar;
    if (bar == NO_INDEX)
        return;
    lanes->row = lanes->timeline.bars.items[bar].row;
    struct timeline_range own = timeline_bar_range(&lanes->timeline.bars.items[bar]);
    if (own.end_ns > lanes->range.start_ns && own.start_ns < lanes->range.end_ns)
        return;
    /* Of a bar that is longer than the view, the nearer end. */
    double half_ns = fmin(length_of(own), length_of(lanes->range)) / 2;
    double middle_ns =
        own.start_ns < lanes->range.start_ns ? own.end_ns - half_ns : own.start_ns + half_ns;
    lanes->range = timeline_range_around(&lanes->timeline, middle_ns, length_of(lanes->range));
}

void lanes_reset(struct lanes *lanes)
{
    lanes->range = timeline_main_range(&lanes->timeline);
    lanes->row = lanes->scroll = 0;
    select_bar(lanes, timeline_main_bar(&lanes->timeline));
}

static void move_by_rows(struct ui *ui, int steps)
{
    struct lanes *lanes = &ui->opened.lanes;
    long last = (long)lanes->timeline.rows.count - 1,
         row = MAX(0, MIN((long)lanes->row + steps, last));
    if (row == lanes->row)
        return;
    lanes->row = (uint32_t)row;
    /* The view stays, so that threads can be compared at one moment. */
    lanes->bar = timeline_bar_near(&lanes->timeline, lanes->row, focus_of(lanes));
}

static void move_by_bars(struct ui *ui, int direction)
{
    struct lanes *lanes = &ui->opened.lanes;
    if (lanes->bar == NO_INDEX)
        return;
    const struct timeline_row *row = &lanes->timeline.rows.items[lanes->row];
    select_bar(lanes, (uint32_t)MAX(row->first, MIN((long)lanes->bar + direction, row->end - 1)));
}

/* The caller frees them. */
static uint32_t *cells_of_row(const struct lanes *lanes, uint32_t row)
{
    uint32_t *cells = or_die(calloc((size_t)lanes->width + 1, sizeof *cells));
    timeline_fill_cells(&lanes->timeline, row, lanes->range, lanes->bar, cells, lanes->width);
    return cells;
}

static void click(struct ui *ui, int x, int y)
{
    struct lanes *lanes = &ui->opened.lanes;
    int line = y - lanes->top, cell = x - lanes->left;
    if (line < 0 || line >= lanes->height || cell < 0 || cell >= lanes->width ||
        lanes->scroll + (uint32_t)line >= lanes->timeline.rows.count)
        return;
    uint32_t *cells = cells_of_row(lanes, lanes->scroll + (uint32_t)line);
    if (cells[cell] != NO_INDEX)
        select_bar(lanes, cells[cell]);
    free(cells);
}

/* Around the selection, if that is in view. */
static void zoom(struct ui *ui, int direction)
{
    struct lanes *lanes = &ui->opened.lanes;
    lanes->range = timeline_range_around(&lanes->timeline, middle_of(focus_of(lanes)),
                                         ldexp(length_of(lanes->range), -direction));
}

static void fit(struct ui *ui)
{
    struct lanes *lanes = &ui->opened.lanes;
    const double margin = 1.1;
    struct timeline_range before = lanes->range;
    if (lanes->bar != NO_INDEX) {
        struct timeline_range bar = timeline_bar_range(&lanes->timeline.bars.items[lanes->bar]);
        lanes->range =
            timeline_range_around(&lanes->timeline, middle_of(bar), margin * length_of(bar));
    }
    if (lanes->range.start_ns == before.start_ns && lanes->range.end_ns == before.end_ns)
        lanes->range = timeline_range_around(&lanes->timeline, 0, INFINITY);
}

const struct chart lanes_chart = {move_by_rows, move_by_bars, zoom, fit, click};

void lanes_pan(struct lanes *lanes, double lengths)
{
    double length_ns = length_of(lanes->range);
    lanes->range = timeline_range_around(&lanes->timeline,
                                         middle_of(lanes->range) + lengths * length_ns, length_ns);
}

/* In one unit for the whole axis, and with as many decimals as tell the marks apart. */
static struct label mark_label(double ns, double step_ns, double end_ns)
{
    double unit_ns = end_ns >= 2e9 ? 1e9 : end_ns >= 2e6 ? 1e6 : 1e3;
    const char *unit = end_ns >= 2e9 ? "s" : end_ns >= 2e6 ? "ms" : "us";
    int decimals = (int)fmax(0, ceil(log10(unit_ns / step_ns) - 0.01));
    return ns > 0 ? label_format("%.*f %s", decimals, ns / unit_ns, unit) : label_format("0");
}

static void paint_axis(const struct lanes *lanes, struct canvas *canvas)
{
    struct timeline_range range = lanes->range;
    double times = (double)lanes->timeline.length_ns / length_of(range);
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = GUTTER;
    canvas_cell(canvas, STYLE_HEADING, lanes->left - GUTTER - 1, ALIGN_LEFT,
                times < 1.05 ? "THREAD" : label_format("×%.*f", times < 9.95, times).text);

    double step_ns = timeline_axis_step_ns(range, lanes->width / MARK_SPACING);
    double first = ceil(range.start_ns / step_ns);
    for (int mark = 0; mark < lanes->width && (first + mark) * step_ns < range.end_ns; mark++) {
        double ns = (first + mark) * step_ns;
        int x = lanes->left + (int)lround((ns - range.start_ns) / length_of(range) * lanes->width);
        if (x < canvas->x)
            continue;
        canvas->x = x;
        canvas_put(canvas, STYLE_HEADING,
                   label_format("│%s", mark_label(ns, step_ns, range.end_ns).text).text);
    }
    canvas_next_line(canvas);
}

/* As much of its name, count and length as fits. A number is never cut. */
static struct label bar_label(const struct timeline_bar *bar, int room)
{
    struct label named = bar->call.count
                             ? label_format("%.300s ×%" PRIu64, bar->name, bar->call.count)
                             : label_format("%s", bar->name);
    struct label timed = label_format("%s %s", named.text, label_ns(bar->call.length_ns).text);
    if (!bar->call.count && label_width(timed.text) <= room)
        return timed;
    if (label_width(named.text) <= room)
        return named;
    bool too_cut = room < LEAST_NAME && label_width(bar->name) > room;
    return label_cut(too_cut ? "" : bar->name, room, ALIGN_LEFT);
}

/* An arrow in place of a bracket says that the bar goes on out of view. */
static void paint_bar(const struct lanes *lanes, uint32_t index, int width, struct canvas *canvas)
{
    const struct timeline_bar *bar = &lanes->timeline.bars.items[index];
    struct timeline_range own = timeline_bar_range(bar);
    enum style style = index == lanes->bar ? STYLE_SELECTED : kinds[kind_of(bar)].style;
    if (width == 1) {
        canvas_put(canvas, style, bar->cause ? "┃" : "│");
        return;
    }
    struct text text = {0};
    text_add(&text, own.start_ns < lanes->range.start_ns ? "←" : "[");
    int room = width - 2 - label_write(bar_label(bar, width - 2).text, &text);
    for (int i = 0; i < room; i++)
        text_add(&text, i == 0 && room < width - 2 ? " " : kinds[kind_of(bar)].filling);
    text_add(&text, own.end_ns > lanes->range.end_ns + 1 ? "→" : "]");
    canvas_put(canvas, style, text_string(&text));
    text_free(&text);
}

/* Threads of one name are told apart by their ids. */
static struct label lane_label(const struct summary_detail *detail, uint32_t index, int width)
{
    const struct summary_lane *lane = &detail->lanes.items[index];
    struct label tid = {""};
    ARRAY_FOR_EACH (other, &detail->lanes)
        if (other != lane && strcmp(other->name, lane->name) == 0)
            tid = label_format(" %u", lane->tid);
    int room = width - label_width(tid.text);
    return label_format("%s%s", label_cut(lane->name, room, ALIGN_PATH).text, tid.text);
}

static void paint_row(const struct lanes *lanes, uint32_t row, struct canvas *canvas)
{
    const struct timeline_row *rows = lanes->timeline.rows.items;
    int name_width = lanes->left - GUTTER - 1;
    canvas_put(canvas, STYLE_KEY, row == lanes->row ? "›" : " ");
    if (row == lanes->scroll || rows[row].lane != rows[row - 1].lane)
        canvas_cell(canvas, STYLE_STRONG, name_width, ALIGN_PATH,
                    lane_label(lanes->timeline.detail, rows[row].lane, name_width).text);

    uint32_t *cells = cells_of_row(lanes, row);
    for (int first = 0, end = 1; first < lanes->width; first = end++) {
        while (end < lanes->width && cells[end] == cells[first])
            end++;
        canvas->x = lanes->left + first;
        if (cells[first] != NO_INDEX)
            paint_bar(lanes, cells[first], end - first, canvas);
    }
    free(cells);
    canvas_next_line(canvas);
}

/* Keeps the selection in view, and with it the rest of its lane where that fits. */
static void scroll_to_selection(struct lanes *lanes)
{
    const struct timeline_row *rows = lanes->timeline.rows.items;
    long height = MAX(lanes->height, 1), count = (long)lanes->timeline.rows.count;
    long last = lanes->row;
    while (last + 1 < MIN(count, lanes->row + height) && rows[last + 1].lane == rows[last].lane)
        last++;
    long scroll = MIN(MIN(lanes->scroll, lanes->row), count - height);
    lanes->scroll = (uint32_t)MAX(0, MAX(scroll, last + 1 - height));
}

void lanes_paint(struct lanes *lanes, struct canvas *canvas)
{
    const struct timeline *timeline = &lanes->timeline;
    int name_width = (int)strlen("THREAD");
    for (uint32_t i = 0; i < timeline->detail->lanes.count; i++) {
        int width = label_width(lane_label(timeline->detail, i, canvas->width / 5).text);
        name_width = MAX(name_width, width);
    }
    lanes->left = GUTTER + name_width + 1;
    lanes->width = MAX(canvas->width - lanes->left, 0);
    paint_axis(lanes, canvas);
    lanes->top = canvas->top + canvas->line;
    lanes->height = MAX(canvas_lines_left(canvas), 0);
    scroll_to_selection(lanes);
    for (uint32_t row = lanes->scroll; row < timeline->rows.count && canvas_lines_left(canvas) > 0;
         row++)
        paint_row(lanes, row, canvas);
}

void lanes_describe_bars(const struct lanes *lanes, struct line *line)
{
    bool present[BAR_KINDS] = {0};
    ARRAY_FOR_EACH (bar, &lanes->timeline.bars)
        present[kind_of(bar)] = true;
    for (int kind = 0; kind < BAR_KINDS; kind++) {
        if (!present[kind])
            continue;
        line_add(line, 1 + kind, kinds[kind].style, "[%s%s]", kinds[kind].filling,
                 kinds[kind].filling);
        line_add(line, 1 + kind, STYLE_FAINT, " %s   ", kinds[kind].meaning);
    }
}
