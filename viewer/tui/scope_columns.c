/* The columns of the scopes table: which there are, and what each shows for a row. */
#include "viewer/tui/scope_columns.h"

#include "protocol/containers/utf8.h"
#include "protocol/report/table.h"
#include "viewer/model/live/row_search.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    FAIR_NAME = 25,
    FAIR_NAME_WITH_FUNCTIONS = 44,
    ROOM_FOR_COUNT = 100,
    FLAT_THREADS_RANK = 3,
    LAST_PER_CALL_RANK = 8,
};

/* Their places and ranks go between those of column_list.h. */
static const struct column screen_only[SCOPE_COLUMN_END] = {
    [SCOPE_COLUMN_CHANGE] = {.place = 20, .rank = 1},
    [SCOPE_COLUMN_BAR] = {.place = 50, .rank = 4, .frameless_rank = 5},
    [SCOPE_COLUMN_OTHER_SHARE] = {.place = 60, .rank = 10},
    [SCOPE_COLUMN_OTHER_AVG] = {.place = 110, .rank = 11},
    [SCOPE_COLUMN_THREADS] = {.place = 900, .rank = 7},
    [SCOPE_COLUMN_TREND] = {.place = 1000, .rank = 12},
};

/* The ranks while figures are per call. A column that is not here comes after these. */
static const int per_call_ranks[SCOPE_COLUMN_END] = {
    [COLUMN_SHARE] = 1,        [COLUMN_CALL_RATE] = 1, [COLUMN_AVG] = 1,           [COLUMN_P99] = 1,
    [SCOPE_COLUMN_CHANGE] = 1, [COLUMN_HALF_CUT] = 3,  [SCOPE_COLUMN_BAR] = 4,     [COLUMN_MAX] = 5,
    [COLUMN_FRAME_SELF] = 6,   [COLUMN_FRAME] = 7,     [SCOPE_COLUMN_THREADS] = 7, [COLUMN_P50] = 8,
    [COLUMN_SUSPENDED] = 2,
};

static const struct column *spec_of(int key)
{
    return key < COLUMN_END ? &columns[key] : &screen_only[key];
}

static bool is_of_other_span(int key)
{
    return key == SCOPE_COLUMN_OTHER_SHARE || key == SCOPE_COLUMN_OTHER_AVG;
}

/* A stalled loop ends no frame, so its figures for each frame would all be blank. */
static bool has_frames(const struct ui *ui)
{
    const struct view_state *view = &ui->view;
    const struct summary *summary = view->figures->summary;
    if (headline_loop(summary) == NO_INDEX)
        return false;
    return view->process.state != PROCESS_STALLED ||
           summary->threads.items[view_state_loop(view)].frames[view->span].work.count;
}

bool scope_columns_are_per_call(const struct ui *ui)
{
    if (ui->column_choice != COLUMNS_BY_PROGRAM)
        return ui->column_choice == COLUMNS_PER_CALL;
    const struct view_state *view = &ui->view;
    if (view->process.state == PROCESS_STALLED || summary_is_child(view->process.summary))
        return false;
    /* A program that is only sampled has no calls. */
    return view_state_is_of_requests(view) ||
           (view_state_loop(view) == NO_INDEX && view->figures->summary->contexts.count);
}

/* Where no frame has ended there is no frame's work, and a share is of all the time. */
static enum column_id share_in(const struct view_state *view, enum span span)
{
    uint32_t loop = view_state_loop(view);
    return loop == NO_INDEX || view->figures->summary->threads.items[loop].frames[span].work.count
               ? COLUMN_WORK_SHARE_BEST
               : COLUMN_ROOT_SHARE;
}

/* COLUMN_END for a column that has nothing to show. */
static enum column_id figure_of(const struct ui *ui, int key)
{
    if (key == COLUMN_SHARE || key == SCOPE_COLUMN_BAR || key == SCOPE_COLUMN_OTHER_SHARE)
        return share_in(&ui->view,
                        is_of_other_span(key) ? span_other(ui->view.span) : ui->view.span);
    if (key >= COLUMN_END)
        return key == SCOPE_COLUMN_OTHER_AVG ? COLUMN_AVG : COLUMN_NAME;
    if (key == COLUMN_HALF_CUT &&
        loop_is_pool(ui->view.figures->summary, view_state_loop(&ui->view)))
        return COLUMN_SPEEDUP;
    return columns[key].frameless && !has_frames(ui) ? columns[key].frameless : (enum column_id)key;
}

struct outline_order scope_columns_order(const struct ui *ui, int key)
{
    return (struct outline_order){
        .column = figure_of(ui, key),
        .span = is_of_other_span(key) ? span_other(ui->view.span) : ui->view.span,
        .flat = ui_is_flat(ui),
    };
}

struct label scope_column_title(const struct view_state *view, uint32_t loop, enum column_id column)
{
    if ((column == COLUMN_HALF_CUT || column == COLUMN_SPEEDUP) && view->speedup != HALF_CUT)
        return label_format("if %.4gx", view->speedup);
    if (column == COLUMN_FRAME && loop_is_requests(view->figures->summary, loop))
        return label_format("per req");
    if (column == COLUMN_WORK_SHARE_BEST)
        column = COLUMN_SHARE;
    return label_format("%s", columns[column].title);
}

struct label row_threads_label(const struct view_state *view, const struct row *row)
{
    struct text names = {0};
    figures_row_threads_write(view->figures, row, view->span, &names);
    if (!text_length(&names))
        figures_row_threads_write(view->figures, row, SPAN_RUN, &names);
    return label_from(&names);
}

/* Ranges fit in nine columns until their ends take suffixes. */
static int width_of_gain(const struct view_state *view)
{
    if (requests_loop(view->figures->summary) != NO_INDEX)
        return columns[COLUMN_SPEEDUP].width;
    ARRAY_FOR_EACH (row, &view->figures->rows)
        if (row->in[view->span].half_cut_fps_high >= 9999)
            return columns[COLUMN_HALF_CUT].width;
    return 9;
}

static bool applies(const struct ui *ui, int key)
{
    if (key == SCOPE_COLUMN_CHANGE)
        return ui->comparing;
    if (key == SCOPE_COLUMN_THREADS)
        return view_state_has_several_threads(&ui->view);
    /* Trends are kept for paths, over all the threads of one process. */
    if (key == SCOPE_COLUMN_TREND)
        return ui->view.tree != TREE_CALLS && !ui->view.thread_key && !ui->view.merged;
    if (key < COLUMN_END && !table_has_column(ui->view.figures, (enum column_id)key))
        return false;
    return key == COLUMN_NAME || (spec_of(key)->place && figure_of(ui, key) != COLUMN_END);
}

static struct table_column column_of(const struct ui *ui, int key)
{
    if (key == SCOPE_COLUMN_BAR)
        return (struct table_column){key, "", ALIGN_LEFT, .wanted = 4, .most = 14};
    if (key == SCOPE_COLUMN_TREND)
        return (struct table_column){key, " trend", ALIGN_LEFT, .wanted = 13, .most = 61};
    if (key == SCOPE_COLUMN_THREADS)
        return (struct table_column){key, " threads", ALIGN_LEFT, .wanted = 13, .most = 24};
    if (key == SCOPE_COLUMN_CHANGE)
        return (struct table_column){key, "change", .wanted = UNIT_MAX_WIDTH + 2, .sortable = true};

    struct outline_order order = scope_columns_order(ui, key);
    struct table_column column = {key, .align = key == COLUMN_NAME ? ALIGN_LEFT : ALIGN_RIGHT,
                                  .wanted = columns[order.column].width, .sortable = true};
    struct label title = scope_column_title(&ui->view, view_state_loop(&ui->view), order.column);
    if (is_of_other_span(key))
        title = label_format("%s %s", order.span == SPAN_RUN ? "run" : "last",
                             order.column == COLUMN_AVG ? "avg" : "%");
    utf8_copy(column.title, sizeof column.title, title.text);
    if (key == COLUMN_HALF_CUT)
        column.wanted = width_of_gain(&ui->view);
    return column;
}

static int compare_places(const void *left, const void *right)
{
    const struct table_column *a = left, *b = right;
    return spec_of(a->key)->place - spec_of(b->key)->place;
}

/* The column that sorts has gone. Without frames, another may show the same figure. */
static void replace_sort(struct list *list)
{
    for (int key = 0; key < COLUMN_END && list->layout.sort < COLUMN_END; key++) {
        if ((int)columns[key].frameless == list->layout.sort) {
            list_set_order(list, key, list->inverted);
            return;
        }
    }
    list_set_order(list, COLUMN_SHARE, false);
}

void scope_columns_list(const struct ui *ui, struct list *list)
{
    struct table_column listed[SCOPE_COLUMN_END];
    size_t count = 0;
    for (int key = 0; key < SCOPE_COLUMN_END; key++)
        if (applies(ui, key))
            listed[count++] = column_of(ui, key);
    qsort(listed, count, sizeof *listed, compare_places);
    list_set_columns(list, listed, count);
    if (!applies(ui, list->layout.sort))
        replace_sort(list);
}

void scope_columns_fit(const struct ui *ui, struct list *list, int width, int longest_name)
{
    struct table_column *name = &list->layout.columns.items[0];
    int fair = MAX(width / 5 + 1, MIN(FAIR_NAME, width * 3 / 8));
    if (ui_is_flat(ui))
        fair = width * 2 / 5;
    else if (ui->view.figures->summary->samples.count)
        fair = MAX(fair, MIN(FAIR_NAME_WITH_FUNCTIONS, width * 2 / 5));
    name->most = longest_name;
    name->wanted = MIN(longest_name, fair);

    bool frames = has_frames(ui), per_call = scope_columns_are_per_call(ui);
    ARRAY_FOR_EACH (column, &list->layout.columns) {
        const struct column *spec = spec_of(column->key);
        column->rank = !frames && spec->frameless_rank ? spec->frameless_rank : spec->rank;
        /* Once the count is shown, the other span's figures matter more than calls per frame. */
        if (column->key == COLUMN_FRAME_CALLS && frames && width >= ROOM_FOR_COUNT)
            column->rank = screen_only[SCOPE_COLUMN_TREND].rank;
        if (per_call && column->key != COLUMN_NAME)
            column->rank = per_call_ranks[column->key] ? per_call_ranks[column->key]
                                                       : MAX(spec->rank, LAST_PER_CALL_RANK + 1);
        /* Without frames this is the total, which is all that a scope has before it first ends. */
        if (per_call && column->key == COLUMN_FRAME && !frames)
            column->rank = 2;
        if (column->key == SCOPE_COLUMN_THREADS && ui_is_flat(ui))
            column->rank = FLAT_THREADS_RANK;
    }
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

struct label scope_column_label(const struct row *row, enum column_id column, enum span span)
{
    const struct row_figures *figures = &row->in[span];
    if (row_lacks_samples(row, span))
        return label_format("%s", column == COLUMN_WORK_SHARE_BEST ? "-" : "");
    struct label label = label_column(column, figures);
    if (column != COLUMN_WORK_SHARE_BEST || !*label.text)
        return label;
    bool estimated = row_is_estimate(row) || figures->work_percent_best > figures->work_percent + 1;
    return estimated ? label_format("~%.0f%%", figures->work_percent_best) : label;
}

void scope_column_paint(const struct ui *ui, const struct table_column *column,
                        const struct row *row, enum style style, struct canvas *canvas)
{
    struct outline_order order = scope_columns_order(ui, column->key);
    const struct row_figures *figures = &row->in[order.span];
    /* The rate of requests is the clients' choice, so no faster scope promises one. */
    if (order.column == COLUMN_HALF_CUT && loop_is_requests(ui->view.figures->summary, row->loop))
        order.column = COLUMN_SPEEDUP;
    enum style chart_style = style == STYLE_FAINT ? STYLE_FAINT : STYLE_ACCENT;
    if (order.column == COLUMN_WORK_SHARE_BEST && (row->idle || row->path == NO_INDEX) &&
        !(figures->work_percent_best > 0)) {
        canvas->x += column->width + 1;
    } else if (column->key == SCOPE_COLUMN_CHANGE) {
        paint_change(baseline_change(&ui->baseline, ui->view.tree, row), column->width, canvas);
    } else if (column->key == SCOPE_COLUMN_BAR) {
        canvas_cell(canvas, chart_style, column->width, ALIGN_LEFT,
                    label_bar(column_value(order.column, figures) / 100, column->width).text);
    } else if (column->key == SCOPE_COLUMN_TREND) {
        canvas_cell(canvas, chart_style, column->width, ALIGN_RIGHT,
                    trend_row_sparkline(&ui->view, row, column->width - 1).text);
    } else if (column->key == SCOPE_COLUMN_THREADS) {
        canvas_cell(canvas, STYLE_FAINT, column->width, ALIGN_LEFT,
                    label_format(" %s", row_threads_label(&ui->view, row).text).text);
    } else {
        canvas_cell(canvas, is_of_other_span(column->key) ? STYLE_FAINT : style, column->width,
                    ALIGN_RIGHT, scope_column_label(row, order.column, order.span).text);
    }
}
