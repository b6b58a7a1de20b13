/* All about one row: its source, figures, trend and distribution, who calls it, and how it does
 * in the other processes of the same name. For a gauge, its trend. */
#include "protocol/containers/utf8.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"
#include "viewer/tui/table.h"

#include <math.h>
#include <sys/param.h>

enum {
    BRIEF_SPAN_WIDTH = 4,
    CHART_HEIGHT = 5,
    WIDEST_CHART = 90,
    SIDE_BY_SIDE_WIDTH = 76,
    WIDEST_NAME = 44,
    SHOWN_CALLERS = 20,
};

static const struct row *shown_row(const struct ui *ui)
{
    return row_find(ui->view.figures, ui->lists[PAGE_SCOPES].selected_id);
}

static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    scope_columns_list(ui, &ui->lists[PAGE_SCOPES]); /* paint_figures reads them */
    if (shown_row(ui))
        breakdown_compute(&ui->breakdown, &ui->view, shown_row(ui));
}

/* In the table of a program with frames, "self" is that of one frame. */
static struct label title_of(const struct ui *ui, enum column_id column)
{
    const struct view_state *view = &ui->view;
    return column == COLUMN_SELF && headline_loop(view->figures->summary) != NO_INDEX
               ? label_format("self sum")
               : scope_column_title(view, shown_row(ui)->loop, column);
}

/* Lists a first column of names, then these figures, which end with COLUMN_END. The last are
 * dropped first. Returns how many columns that makes. */
static size_t list_columns(const struct ui *ui, struct table_column names,
                           const enum column_id *ids, struct table_column listed[COLUMN_END])
{
    size_t count = 0;
    for (listed[count++] = names; *ids != COLUMN_END; ids++, count++) {
        listed[count] =
            (struct table_column){(int)*ids, .wanted = columns[*ids].width, .rank = (int)count};
        utf8_copy(listed[count].title, sizeof listed->title, title_of(ui, *ids).text);
    }
    return count;
}

static struct cell span_cell(const void *context, size_t line, const struct table_column *column)
{
    const struct ui *ui = context;
    enum span span = line ? SPAN_RUN : SPAN_RECENT;
    if (column->key != COLUMN_NAME)
        return (struct cell){STYLE_PLAIN, scope_column_label(shown_row(ui), column->key, span)};
    if (column->width == BRIEF_SPAN_WIDTH)
        return (struct cell){STYLE_FAINT, label_format(span == SPAN_RUN ? "run" : "last")};
    return (struct cell){STYLE_FAINT, shown_span_name(&ui->view, span)};
}

static void paint_spans(const struct ui *ui, const enum column_id *ids, struct canvas *canvas)
{
    int width = canvas->width < 66 ? BRIEF_SPAN_WIDTH : WIDEST_NAME;
    struct table_column listed[COLUMN_END];
    struct table_column names = {COLUMN_NAME, "", ALIGN_LEFT, .wanted = width, .most = width};
    size_t count = list_columns(ui, names, ids, listed);
    canvas->x = 1;
    table_paint(&(struct table){listed, count, SPAN_COUNT, span_cell, ui}, canvas);
}

static void paint_figures(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    bool of_requests = loop_is_requests(ui->view.figures->summary, row->loop);
    enum column_id gain = of_requests ? COLUMN_SPEEDUP : COLUMN_HALF_CUT;
    const enum column_id framed[] = {
        COLUMN_FRAME, COLUMN_WORK_SHARE_BEST, COLUMN_COUNT, COLUMN_TOTAL, COLUMN_SELF,
        gain,         COLUMN_FRAME_CALLS,     COLUMN_END};
    static const enum column_id frameless[] = {COLUMN_WORK_SHARE_BEST, COLUMN_COUNT,
                                               COLUMN_TOTAL,           COLUMN_SELF,
                                               COLUMN_SPEEDUP,         COLUMN_END};
    enum column_id calls[COLUMN_END];
    size_t count = 0;
    ARRAY_FOR_EACH (column, &ui->lists[PAGE_SCOPES].layout.columns)
        if (column->key < COLUMN_END && columns[column->key].per_call)
            calls[count++] = (enum column_id)column->key;
    calls[count] = COLUMN_END;
    paint_spans(ui, row->loop == NO_INDEX ? frameless : framed, canvas);
    if (row->in[SPAN_RUN].count > 0)
        paint_spans(ui, calls, canvas);
}

static void paint_change(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    struct change change = baseline_change(&ui->baseline, ui->view.tree, row);
    if (change.verdict == VERDICT_NONE)
        return;
    struct line line = {0};
    line_add(&line, 0, STYLE_PLAIN, " Since the baseline: ");
    line_add(&line, 0, verdict_style(change.verdict), "%s", verdict_name(change.verdict));
    const char *each =
        row->loop == NO_INDEX ? "call" : loop_noun(ui->view.figures->summary, row->loop);
    if (isnan(change.delta_ms))
        line_add(&line, 1, STYLE_PLAIN, ", %s a %s",
                 label_duration(fmax(change.before_ms, change.after_ms)).text, each);
    else
        line_add(&line, 1, STYLE_PLAIN, ", from %s to %s a %s",
                 label_duration(change.before_ms).text, label_duration(change.after_ms).text, each);
    if (isfinite(change.noise_ms))
        line_add(&line, 2, STYLE_FAINT, " (noise %s)", label_duration(change.noise_ms).text);
    line_paint(&line, canvas);
}

/* Trends are kept by path, so a row of the call tree or of one thread shows its path's. */
static void paint_trend(const struct view_state *view, const struct row *row, struct canvas *canvas)
{
    struct label whose = view->merged ? label_format(", pid %u", view->process.summary->pid)
                         : view->tree == TREE_CALLS || view->thread_key
                             ? label_format(", whole path")
                             : (struct label){""};
    int left = canvas->x++;
    canvas_wrap(
        canvas, STYLE_STRONG,
        label_format("Time per %s%s",
                     row->loop == NO_INDEX ? "0.5 s" : loop_noun(view->figures->summary, row->loop),
                     whose.text)
            .text);
    canvas->x = left;
    trend_row_chart(view, row, CHART_HEIGHT, canvas);
}

static void paint_distribution(const struct view_state *view, const struct row *row,
                               struct canvas *canvas)
{
    struct histogram calls = {0};
    if (!figures_histogram(view->figures, row, view->span, &calls) || !calls.total)
        return;
    int left = canvas->x++;
    canvas_wrap(canvas, STYLE_STRONG,
                label_format("Calls by duration, %s", shown_span_name(view, view->span).text).text);
    canvas->x = left;
    histogram_chart(&calls, MIN(canvas->width - left - 1, WIDEST_CHART), CHART_HEIGHT, canvas);
}

static void paint_charts(const struct view_state *view, const struct row *row,
                         struct canvas *canvas)
{
    canvas_next_line(canvas);
    bool side_by_side = canvas->width >= SIDE_BY_SIDE_WIDTH && row->in[SPAN_RUN].count > 0;
    struct canvas left = *canvas;
    left.width = MIN(side_by_side ? canvas->width / 2 : canvas->width, WIDEST_CHART);
    paint_trend(view, row, &left);
    if (side_by_side)
        canvas->x = left.width;
    else
        canvas->line = left.line;
    paint_distribution(view, row, canvas);
    canvas->line = MAX(canvas->line, left.line);
    canvas->x = 0;
}

enum caller_column {
    CALLER_CALLS,
    CALLER_PATH,
    CALLER_THREAD,
};

static struct cell caller_cell(const void *context, size_t line, const struct table_column *column)
{
    const struct ui *ui = context;
    const struct summary *summary = ui->view.figures->summary;
    const struct caller *caller = &ui->breakdown.callers.items[line];
    if (column->key == CALLER_CALLS)
        return (struct cell){STYLE_PLAIN, label_unit(UNIT_COUNT, (double)caller->calls)};
    if (column->key == CALLER_THREAD)
        return (struct cell){STYLE_FAINT,
                             label_format(" %s", summary->threads.items[caller->thread].name)};
    struct label path = caller->path == NO_INDEX
                            ? label_format("outside any scope")
                            : label_path(summary, caller->path, column->width - 1);
    return (struct cell){STYLE_PLAIN, label_format(" %s", path.text)};
}

static void paint_callers(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    struct table_column listed[] = {
        {CALLER_CALLS, "calls", ALIGN_RIGHT, .wanted = 7},
        {CALLER_PATH, " from", ALIGN_LEFT, .wanted = 20, .most = 120},
        {CALLER_THREAD, " thread", ALIGN_LEFT, .wanted = 16, .most = WIDEST_NAME, .rank = 1},
    };
    size_t count = ui->breakdown.callers.count;
    if (!count || isnan(row->in[SPAN_RUN].count))
        return;
    canvas_title(canvas, "Called by, in the whole run");
    canvas->x = INDENT;
    table_paint(
        &(struct table){listed, COUNT_OF(listed), MIN(count, SHOWN_CALLERS), caller_cell, ui},
        canvas);
    if (count > SHOWN_CALLERS) {
        canvas->x = INDENT;
        canvas_wrap(canvas, STYLE_FAINT, label_format("and %zu more", count - SHOWN_CALLERS).text);
    }
}

static struct cell process_cell(const void *context, size_t line, const struct table_column *column)
{
    const struct ui *ui = context;
    const struct process_cost *cost = &ui->breakdown.processes.items[line];
    const struct process_view *process = &cost->process;
    enum style style = process_view_looks_stale(process) ? STYLE_FAINT : STYLE_PLAIN;
    if (column->key != COLUMN_NAME)
        return (struct cell){style, label_column(column->key, &cost->figures)};
    bool shown = process->id == ui->view.process.id && !ui->view.merged;
    bool running = process->state == PROCESS_RUNNING && !process->recorded && !process->late;
    return (struct cell){style,
                         label_format("%s %u %s%son %s", shown ? "›" : " ", process->summary->pid,
                                      running ? "" : state_word(process), running ? "" : " ",
                                      process->summary->host)};
}

static void paint_processes(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    static const enum column_id ids[] = {
        COLUMN_FRAME, COLUMN_WORK_SHARE_BEST, COLUMN_AVG, COLUMN_P99, COLUMN_MAX, COLUMN_END};
    const struct view_state *view = &ui->view;
    if (!ui->breakdown.processes.count)
        return;
    struct table_column listed[COLUMN_END];
    struct table_column names = {COLUMN_NAME, "", ALIGN_LEFT, .wanted = 24, .most = WIDEST_NAME};
    size_t count = list_columns(ui, names, row->loop == NO_INDEX ? ids + 1 : ids, listed);
    canvas_title(canvas,
                 label_format("In each process of this name, %s", span_name(view->span)).text);
    canvas->x = 1;
    table_paint(&(struct table){listed, count, ui->breakdown.processes.count, process_cell, ui},
                canvas);
}

static void paint_chain(const struct figures *figures, const struct row *row, struct canvas *canvas)
{
    canvas_title(canvas, "Estimated from samples. Its whole name, and its callers:");
    for (; row->kind == ROW_FUNCTION; row = row_parent(figures, row)) {
        canvas->x = INDENT;
        canvas_wrap(canvas, STYLE_PLAIN, row->name);
    }
    canvas->x = INDENT;
    canvas_wrap(canvas, STYLE_STRONG, label_row_path(figures, row, canvas->width - INDENT).text);
}

static void paint_row(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    const struct summary_path *path = row_site(ui->view.figures, row);
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = 1;
    canvas_put(
        canvas, STYLE_HEADING,
        label_row_path(ui->view.figures, row, path ? canvas->width * 3 / 5 : canvas->width - 2)
            .text);
    canvas->x += 3;
    if (path)
        canvas_put(canvas, STYLE_HEADING,
                   label_cut(label_format("%.900s:%u", path->file, path->line).text,
                             canvas->width - canvas->x, ALIGN_PATH)
                       .text);
    canvas_next_line(canvas);

    paint_figures(ui, row, canvas);
    if (ui->comparing)
        paint_change(ui, row, canvas);
    if (row_is_estimate(row))
        paint_chain(ui->view.figures, row, canvas);
    else
        paint_charts(&ui->view, row, canvas);
    paint_callers(ui, row, canvas);
    paint_processes(ui, row, canvas);
}

static void paint_gauge(const struct process_view *process, const struct summary_gauge *gauge,
                        struct canvas *canvas)
{
    canvas_title(canvas, label_format("%s  %s  %s", gauge->name, gauge_label(gauge->value).text,
                                      gauge_extremes(gauge).text)
                             .text);
    trend_chart(process, trend_of_gauge(gauge), UNIT_COUNT, CHART_HEIGHT, canvas);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    const struct summary *summary = ui->view.figures->summary;
    uint64_t id = ui->lists[PAGE_SCOPES].selected_id;
    if (shown_row(ui))
        paint_row(ui, shown_row(ui), canvas);
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        if (id == trend_of_gauge(gauge) || id == GAUGES_ID)
            paint_gauge(&ui->view.process, gauge, canvas);
    if (!canvas->line)
        canvas_title(canvas, "That row does not exist here.");
}

static void describe(const struct ui *ui, UNUSED int width, struct line *status,
                     UNUSED struct line *caution)
{
    if (shown_row(ui))
        line_add(status, 1, STYLE_PLAIN, "%s", scope_what_if(&ui->view, shown_row(ui)).text);
}

const struct page details_page = {
    .title = "details",
    .hints = "Esc back  ↑↓ scroll  w *  Tab process  x what if  m merge  Space *  [] step",
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
