/* The fields of the scopes table: which there are, and what each shows for a row. */
#include "viewer/tui/scope_columns.h"

#include "protocol/containers/utf8.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

#define ABSENT COLUMN_END

enum {
    FAIR_NAME = 21,
    ROOM_FOR_COUNT = 100,
};

static const struct spec {
    enum column_id framed, frameless; /* in a program with frames, and in one without */
    int rank, frameless_rank;
    bool other_span; /* the whole run beside the latest window, or the reverse */
} specs[SCOPE_FIELD_END] = {
    [SCOPE_FIELD_NAME] = {COLUMN_NAME, COLUMN_NAME, 0, 0, false},
    [SCOPE_FIELD_FRAME] = {COLUMN_FRAME, COLUMN_TOTAL, 1, 1, false},
    [SCOPE_FIELD_CHANGE] = {COLUMN_NAME, COLUMN_NAME, 1, 1, false},
    [SCOPE_FIELD_SELF] = {COLUMN_FRAME_SELF, COLUMN_SELF, 3, 3, false},
    [SCOPE_FIELD_SHARE] = {COLUMN_SHARE, COLUMN_SHARE, 1, 1, false},
    [SCOPE_FIELD_BAR] = {COLUMN_SHARE, COLUMN_SHARE, 4, 5, false},
    [SCOPE_FIELD_OTHER_SHARE] = {COLUMN_SHARE, COLUMN_SHARE, 10, 10, true},
    [SCOPE_FIELD_CALLS] = {COLUMN_FRAME_CALLS, COLUMN_COUNT, 6, 4, false},
    [SCOPE_FIELD_COUNT] = {COLUMN_COUNT, ABSENT, 8, 0, false},
    [SCOPE_FIELD_TOTAL] = {COLUMN_TOTAL, ABSENT, 7, 0, false},
    [SCOPE_FIELD_AVG] = {COLUMN_AVG, COLUMN_AVG, 9, 6, false},
    [SCOPE_FIELD_OTHER_AVG] = {COLUMN_AVG, COLUMN_AVG, 11, 11, true},
    [SCOPE_FIELD_MIN] = {COLUMN_MIN, COLUMN_MIN, 17, 17, false},
    [SCOPE_FIELD_P50] = {COLUMN_P50, COLUMN_P50, 14, 14, false},
    [SCOPE_FIELD_P95] = {COLUMN_P95, COLUMN_P95, 16, 16, false},
    [SCOPE_FIELD_P99] = {COLUMN_P99, COLUMN_P99, 13, 13, false},
    [SCOPE_FIELD_MAX] = {COLUMN_MAX, COLUMN_MAX, 5, 7, false},
    [SCOPE_FIELD_HALF_CUT] = {COLUMN_HALF_CUT, COLUMN_SPEEDUP, 2, 2, false},
    [SCOPE_FIELD_SAVED] = {COLUMN_SAVED, ABSENT, 15, 0, false},
    [SCOPE_FIELD_TREND] = {COLUMN_NAME, COLUMN_NAME, 12, 12, false},
};

/* A stalled loop ends no frame, so its figures for each frame would all be blank. */
static bool has_frames(const struct ui *ui)
{
    const struct view_state *view = &ui->view;
    const struct summary *summary = view->figures.summary;
    if (headline_loop(summary) == NO_INDEX)
        return false;
    return view->process.state != PROCESS_STALLED ||
           summary->threads.items[view_state_loop(view)].frames[view->span].work.count;
}

struct outline_order scope_columns_order(const struct ui *ui, enum scope_field field)
{
    const struct spec *spec = &specs[field];
    enum column_id column = has_frames(ui) ? spec->framed : spec->frameless;
    return (struct outline_order){
        .column = ui->flat && column == COLUMN_SHARE ? COLUMN_ROOT_SHARE : column,
        .span = spec->other_span ? span_other(ui->view.span) : ui->view.span,
        .flat = ui->flat,
    };
}

struct label scope_column_title(enum column_id column, double speedup)
{
    if ((column == COLUMN_HALF_CUT || column == COLUMN_SPEEDUP) && speedup != HALF_CUT)
        return label_format("if %.4gx", speedup);
    if (column == COLUMN_ROOT_SHARE)
        column = COLUMN_SHARE;
    bool needs_unit = columns[column].unit == UNIT_MS && column != COLUMN_FRAME;
    return label_format("%s%s", columns[column].title, needs_unit ? " ms" : "");
}

/* Ranges fit in nine columns until their ends take suffixes. */
static int width_of_gain(const struct view_state *view)
{
    ARRAY_FOR_EACH (row, &view->figures.rows)
        if (row->in[view->span].half_cut_fps_high >= 9999)
            return columns[COLUMN_HALF_CUT].width;
    return 9;
}

/* Trends are kept for paths, over all the threads of one process. */
static bool has_trends(const struct view_state *view)
{
    return view->tree == TREE_PATHS && !view->thread_key && !view->merged;
}

static struct list_column field_of(const struct ui *ui, enum scope_field key,
                                   struct outline_order order)
{
    if (key == SCOPE_FIELD_BAR)
        return (struct list_column){.align = ALIGN_LEFT, .least = 4, .most = 14};
    if (key == SCOPE_FIELD_TREND)
        return (struct list_column){
            .title = " trend", .align = ALIGN_LEFT, .least = 13, .most = 61};
    if (key == SCOPE_FIELD_CHANGE)
        return (struct list_column){
            .title = "change", .least = UNIT_MAX_WIDTH + 2, .sortable = true};

    struct list_column field = {.align = key == SCOPE_FIELD_NAME ? ALIGN_LEFT : ALIGN_RIGHT,
                                .least = columns[order.column].width,
                                .sortable = true};
    struct label title = scope_column_title(order.column, ui->view.speedup);
    if (specs[key].other_span)
        title = label_format("%s %s", order.span == SPAN_RUN ? "run" : "last",
                             order.column == COLUMN_AVG ? "avg" : "%");
    utf8_copy(field.title, sizeof field.title, title.text);
    if (key == SCOPE_FIELD_HALF_CUT)
        field.least = width_of_gain(&ui->view);
    return field;
}

static int rank_of(const struct ui *ui, enum scope_field key)
{
    return has_frames(ui) ? specs[key].rank : specs[key].frameless_rank;
}

/* The field that sorts has gone. Without frames, another may show the same column. */
static void sort_by_stand_in(struct list *list, enum scope_field gone)
{
    for (enum scope_field key = 0; key < SCOPE_FIELD_END; key++) {
        if (specs[gone].frameless == ABSENT && specs[key].frameless == specs[gone].framed) {
            list_sort_by(list, (int)key, list->inverted);
            return;
        }
    }
    list_sort_by(list, SCOPE_FIELD_SHARE, false);
}

void scope_columns_list(const struct ui *ui, struct list *list)
{
    list->fields.count = 0;
    for (enum scope_field key = 0; key < SCOPE_FIELD_END; key++) {
        struct outline_order order = scope_columns_order(ui, key);
        if (order.column == ABSENT || (key == SCOPE_FIELD_CHANGE && !ui->comparing) ||
            (key == SCOPE_FIELD_TREND && !has_trends(&ui->view))) {
            if (list->sort == (int)key)
                sort_by_stand_in(list, key);
            continue;
        }
        struct list_column *field = list_add_field(list, field_of(ui, key, order));
        field->key = (int)key;
        field->rank = rank_of(ui, key);
    }
}

void scope_columns_fit(const struct ui *ui, struct list *list, int width, int longest_name)
{
    struct list_column *name = &list->fields.items[0];
    int fair = ui->flat ? width * 2 / 5 : MAX(width / 5 + 1, MIN(FAIR_NAME, width / 2));
    name->most = longest_name;
    name->least = MIN(longest_name, fair);

    /* Where the count has room, calls per frame say less than the other span's figures do. */
    bool counts = has_frames(ui) && width >= ROOM_FOR_COUNT;
    ARRAY_FOR_EACH (field, &list->fields)
        if (field->key == SCOPE_FIELD_CALLS)
            field->rank = counts ? specs[SCOPE_FIELD_TREND].rank : rank_of(ui, SCOPE_FIELD_CALLS);
}

static void paint_change(struct change change, int width, struct canvas *canvas)
{
    struct label text = label_format("%s", verdict_name(change.verdict));
    bool noise = change.verdict == VERDICT_NOISE;
    if (noise || change.verdict == VERDICT_SLOWER || change.verdict == VERDICT_FASTER)
        text = label_format("%s%c%s", noise ? "~" : "", change.delta_ms < 0 ? '-' : '+',
                            label_unit(UNIT_MS, fabs(change.delta_ms)).text);
    canvas_cell(canvas, verdict_style(change.verdict), width, ALIGN_RIGHT, text.text);
}

void scope_field_paint(const struct ui *ui, const struct list_column *field, const struct row *row,
                       enum style style, struct canvas *canvas)
{
    struct outline_order order = scope_columns_order(ui, field->key);
    const struct row_figures *figures = &row->in[order.span];
    enum style chart_style = style == STYLE_FAINT ? STYLE_FAINT : STYLE_ACCENT;
    if (field->key == SCOPE_FIELD_CHANGE) {
        paint_change(baseline_change(&ui->baseline, ui->view.tree, row), field->width, canvas);
    } else if (field->key == SCOPE_FIELD_BAR) {
        canvas_cell(canvas, chart_style, field->width, ALIGN_LEFT,
                    label_bar(column_value(order.column, figures) / 100, field->width).text);
    } else if (field->key == SCOPE_FIELD_TREND) {
        uint64_t series = trend_of_row(ui->view.figures.summary, row);
        canvas_cell(canvas, chart_style, field->width, ALIGN_RIGHT,
                    trend_sparkline(&ui->view.process, series, field->width - 1).text);
    } else {
        canvas_cell(canvas, specs[field->key].other_span ? STYLE_FAINT : style, field->width,
                    ALIGN_RIGHT, label_column(order.column, figures).text);
    }
}
