/* The table of columns, and how their values are written and ordered. */
#include "protocol/report/column.h"

#include <math.h>
#include <strings.h>

#define FIGURE(member, word, title, unit, width, high)                                  \
    {                                                                                   \
#member, word, title, UNIT_##unit, width, offsetof(struct row_figures, member), \
            COLUMN_##high                                                               \
    }

const struct column columns[COLUMN_END] = {
    [COLUMN_NAME] = {"path", "name", "SCOPE", UNIT_NONE, 5, 0, COLUMN_NAME},
    [COLUMN_COUNT] = FIGURE(count, "count", "count", COUNT, 7, NAME),
    [COLUMN_TOTAL] = FIGURE(total_ms, "total", "total", MS, 8, NAME),
    [COLUMN_SELF] = FIGURE(self_ms, "self", "self", MS, 8, NAME),
    [COLUMN_SHARE] = FIGURE(share_percent, "share", "share", PERCENT, 6, NAME),
    [COLUMN_ROOT_SHARE] = FIGURE(root_percent, "root", "of all", PERCENT, 6, NAME),
    [COLUMN_SELF_SHARE] = FIGURE(self_root_percent, "self-share", "self %", PERCENT, 6, NAME),
    [COLUMN_AVG] = FIGURE(avg_ms, "avg", "avg", MS, 8, NAME),
    [COLUMN_MIN] = FIGURE(min_ms, "min", "min", MS, 8, NAME),
    [COLUMN_MAX] = FIGURE(max_ms, "max", "max", MS, 8, NAME),
    [COLUMN_P50] = FIGURE(p50_ms, "p50", "p50", MS, 8, NAME),
    [COLUMN_P95] = FIGURE(p95_ms, "p95", "p95", MS, 8, NAME),
    [COLUMN_P99] = FIGURE(p99_ms, "p99", "p99", MS, 8, NAME),
    [COLUMN_FRAME] = FIGURE(frame_ms, "frame", "ms/frame", MS, 8, NAME),
    [COLUMN_FRAME_SELF] = FIGURE(frame_self_ms, "frame-self", "self", MS, 8, NAME),
    [COLUMN_FRAME_CALLS] = FIGURE(frame_calls, "calls", "calls", COUNT, 7, NAME),
    [COLUMN_SAVED] = FIGURE(saved_ms, "saved", "saves", MS, 8, NAME),
    [COLUMN_SPEEDUP] = FIGURE(speedup, "speedup", "speed-up", FACTOR, 11, SPEEDUP_HIGH),
    [COLUMN_SPEEDUP_HIGH] = FIGURE(speedup_high, "speedup-high", "at most", FACTOR, 7, NAME),
    [COLUMN_HALF_CUT] = FIGURE(half_cut_fps, "half-cut", "half-cut", FPS, 11, HALF_CUT_HIGH),
    [COLUMN_HALF_CUT_HIGH] = FIGURE(half_cut_fps_high, "half-cut-high", "at most", FPS, 7, NAME),
};

enum column_id column_find(const char *name)
{
    enum column_id column = COLUMN_NAME;
    while (column < COLUMN_END && strcasecmp(name, columns[column].key) != 0 &&
           strcasecmp(name, columns[column].word) != 0)
        column++;
    return column;
}

double column_value(enum column_id column, const struct row_figures *figures)
{
    double value = NAN;
    if (column != COLUMN_NAME)
        memcpy(&value, (const char *)figures + columns[column].offset, sizeof value);
    return value;
}

/* Three significant digits from 1 up, and a suffix from 10,000 up: five characters at most. */
static void write_brief(double value, struct text *out)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t suffix = 0;
    for (; value >= (suffix ? 999.5 : 9999.5) && suffix + 1 < COUNT_OF(suffixes); suffix++)
        value /= 1000;
    if (value >= 9999.5)
        text_addf(out, "%.0e", value * 1e18);
    else
        text_addf(out, "%.*f%s", (value < 99.95) + (value < 9.995), value, suffixes[suffix]);
}

static void write_ms(double ms, struct text *out)
{
    if (ms >= 5e-7 && ms < 0.0009995) {
        text_addf(out, "%.0fns", ms * 1e6);
    } else if (ms < 9999.9995) {
        text_addf(out, "%.3f", ms);
    } else if (ms < 999999.5) {
        text_addf(out, "%.3fs", ms / 1e3);
    } else if (ms < 9999999e3) {
        text_addf(out, "%.0fs", ms / 1e3);
    } else {
        write_brief(ms / 1e3, out);
        text_add(out, "s");
    }
}

static void write_count(double count, struct text *out)
{
    if (count > 0 && count < 0.005)
        text_add(out, "<0.01");
    else if (count < 9999999.5 && (count == floor(count) || count >= 99.95))
        text_addf(out, "%.0f", count);
    else
        write_brief(count, out);
}

void unit_write(enum unit unit, double value, struct text *out)
{
    if (isnan(value))
        return;
    if (value < 0)
        text_add(out, "-");
    value = fabs(value);
    if (unit == UNIT_MS)
        write_ms(value, out);
    else if (unit == UNIT_COUNT)
        write_count(value, out);
    else if (unit == UNIT_PERCENT && value < 999.95)
        text_addf(out, "%.1f", value);
    else
        write_brief(value, out);
    text_add(out, unit == UNIT_PERCENT ? "%" : unit == UNIT_FACTOR ? "x" : "");
}

void column_write(enum column_id column, const struct row_figures *figures, struct text *out)
{
    size_t start = text_length(out);
    unit_write(columns[column].unit, column_value(column, figures), out);
    double high = column_value(columns[column].high, figures);
    if (isnan(high))
        return;

    /* A range whose ends would read the same is one number. */
    size_t length = text_length(out) - start;
    text_add(out, "-");
    unit_write(columns[column].unit, high, out);
    const char *cell = text_string(out) + start;
    if (text_length(out) == start + 2 * length + 1 && memcmp(cell, cell + length + 1, length) == 0)
        text_truncate(out, start + length);
}

void duration_write(double ms, struct text *out)
{
    double seconds = floor(ms / 1e3 + 0.05), minutes = floor(seconds / 60);
    double hours = floor(minutes / 60);
    if (isnan(ms))
        text_add(out, "-");
    else if (ms < 0.0009995)
        text_addf(out, "%.0f ns", ms * 1e6);
    else if (ms < 0.9995)
        text_addf(out, "%.*f us", ms < 0.00995, ms * 1e3);
    else if (ms < 999.5)
        text_addf(out, "%.*f ms", ms < 99.95, ms);
    else if (seconds < 60)
        text_addf(out, "%.1f s", ms / 1e3);
    else if (minutes < 60)
        text_addf(out, "%.0fm", minutes);
    else if (hours < 24)
        text_addf(out, "%.0fh%02.0fm", hours, fmod(minutes, 60));
    else
        text_addf(out, "%.0fd%02.0fh", floor(hours / 24), fmod(hours, 24));
}

static int compare_values(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a < b) - (a > b);
}

int column_compare(enum column_id column, enum span span, const struct row *a, const struct row *b)
{
    /* Without frames, the speed-up stands in for half-cut FPS. */
    enum column_id stand_in = column == COLUMN_HALF_CUT ? COLUMN_SPEEDUP : COLUMN_NAME;
    enum column_id in_turn[] = {column, columns[column].high, stand_in};
    for (size_t i = 0; i < COUNT_OF(in_turn); i++) {
        int order = compare_values(column_value(in_turn[i], &a->in[span]),
                                   column_value(in_turn[i], &b->in[span]));
        if (order)
            return order;
    }
    int order = strcasecmp(a->name, b->name);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

struct sorting {
    const struct row *rows;
    enum column_id column;
    enum span span;
};

static int compare_backwards(const void *left, const void *right, void *data)
{
    const struct sorting *by = data;
    return column_compare(by->column, by->span, &by->rows[*(const uint32_t *)right],
                          &by->rows[*(const uint32_t *)left]);
}

bool column_sort_tree(const struct figures *figures, enum column_id column, enum span span,
                      row_order *order)
{
    struct sorting by = {figures->rows.items, column, span};
    row_order pending = {0}; /* a stack, with the next row to list on top */
    bool fits = array_resize(order, figures->rows.count) && array_resize(&pending, order->count);
    size_t height = 0;
    uint32_t child = figures->first_row;
    for (size_t listed = 0; fits && listed < order->count; listed++) {
        size_t base = height;
        for (; child != NO_INDEX; child = by.rows[child].next_sibling)
            pending.items[height++] = child;
        qsort_r(pending.items + base, height - base, sizeof *pending.items, compare_backwards, &by);
        order->items[listed] = pending.items[--height];
        child = by.rows[order->items[listed]].first_child;
    }
    array_free(&pending);
    return fits;
}
