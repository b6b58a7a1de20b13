/* All about one row: its source, figures, trend and distribution, who calls it, and how it does
 * in the other processes of the same name. For a gauge, its trend. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <math.h>
#include <sys/param.h>

enum {
    INDENT = 3,
    CHART_HEIGHT = 5,
    WIDEST_CHART = 90,
    SIDE_BY_SIDE_WIDTH = 76,
    WIDEST_NAME = 44,
    SHOWN_CALLERS = 20,
};

static const struct row *shown_row(const struct ui *ui)
{
    return row_find(&ui->view.figures, ui->lists[PAGE_SCOPES].selected_id);
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    if (shown_row(ui))
        breakdown_compute(&ui->breakdown, &ui->view, shown_row(ui));
}

/* In the table of a program with frames, "self ms" is that of one frame. */
static struct label title_of(const struct view_state *view, enum column_id column)
{
    return column == COLUMN_SELF && headline_loop(view->figures.summary) != NO_INDEX
               ? label_format("self sum")
               : scope_column_title(column, view->speedup);
}

/* One line of a table: titles if `figures` is NULL. The columns end with COLUMN_END. Those that
 * do not fit are left out. */
static void paint_columns(const struct view_state *view, const enum column_id *ids,
                          const struct row_figures *figures, enum style style,
                          struct canvas *canvas)
{
    for (; *ids != COLUMN_END && canvas->x + columns[*ids].width <= canvas->width; ids++)
        canvas_cell(canvas, style, columns[*ids].width, ALIGN_RIGHT,
                    figures ? label_column(*ids, figures).text : title_of(view, *ids).text);
    canvas_next_line(canvas);
}

static void paint_spans(const struct view_state *view, const enum column_id *ids,
                        const struct row *row, struct canvas *canvas)
{
    size_t longest =
        MAX(strlen(span_name(SPAN_RUN)), strlen(shown_span_name(view, SPAN_RECENT).text));
    int label_width = canvas->width < 66 ? 4 : (int)longest;
    canvas->x = label_width + 2;
    paint_columns(view, ids, NULL, STYLE_FAINT, canvas);
    for (int span = SPAN_RECENT; span >= SPAN_RUN; span--) {
        const char *brief = span == SPAN_RUN ? "run" : "last";
        canvas->x = 1;
        canvas_cell(canvas, STYLE_FAINT, label_width, ALIGN_LEFT,
                    label_width > 4 ? shown_span_name(view, span).text : brief);
        paint_columns(view, ids, &row->in[span], STYLE_PLAIN, canvas);
    }
}

static void paint_figures(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    static const enum column_id framed[] = {COLUMN_FRAME,       COLUMN_SHARE, COLUMN_COUNT,
                                            COLUMN_TOTAL,       COLUMN_SELF,  COLUMN_HALF_CUT,
                                            COLUMN_FRAME_CALLS, COLUMN_END};
    static const enum column_id frameless[] = {COLUMN_SHARE, COLUMN_COUNT,   COLUMN_TOTAL,
                                               COLUMN_SELF,  COLUMN_SPEEDUP, COLUMN_END};
    enum column_id calls[COLUMN_END];
    size_t count = 0;
    ARRAY_FOR_EACH (column, &ui->lists[PAGE_SCOPES].layout.columns)
        if (column->key < COLUMN_END && columns[column->key].per_call)
            calls[count++] = (enum column_id)column->key;
    calls[count] = COLUMN_END;
    paint_spans(&ui->view, row->loop == NO_INDEX ? frameless : framed, row, canvas);
    if (row->in[SPAN_RUN].count > 0)
        paint_spans(&ui->view, calls, row, canvas);
}

static void paint_change(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    struct change change = baseline_change(&ui->baseline, ui->view.tree, row);
    if (change.verdict == VERDICT_NONE)
        return;
    struct line line = {0};
    line_add(&line, 0, STYLE_PLAIN, " Since the baseline: ");
    line_add(&line, 0, verdict_style(change.verdict), "%s", verdict_name(change.verdict));
    const char *each = row->loop == NO_INDEX ? "call" : "frame";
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
        label_format("Time per %s%s", row->loop == NO_INDEX ? "0.5 s" : "frame", whose.text).text);
    canvas->x = left;
    trend_chart(&view->process, trend_of_row(view->figures.summary, row), UNIT_MS, CHART_HEIGHT,
                canvas);
}

static void paint_distribution(const struct view_state *view, const struct row *row,
                               struct canvas *canvas)
{
    struct histogram calls = {0};
    if (!figures_histogram(&view->figures, row, view->span, &calls) || !calls.total)
        return;
    int left = canvas->x++;
    canvas_wrap(canvas, STYLE_STRONG,
                label_format("Calls by duration, %s", shown_span_name(view, view->span).text).text);
    struct text chart = {0};
    int width = MIN(canvas->width - left - 1, WIDEST_CHART);
    plot_distribution(&calls, (struct plot_shape){width, CHART_HEIGHT, plot_locale_charset()},
                      &chart);
    canvas->x = left;
    canvas_block(canvas, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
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

static void paint_callers(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    const struct summary *summary = ui->view.figures.summary;
    size_t count = ui->breakdown.callers.count;
    if (!count || isnan(row->in[SPAN_RUN].count))
        return;
    canvas_title(canvas, "Called by, in the whole run");
    for (size_t i = 0; i < MIN(count, SHOWN_CALLERS); i++) {
        const struct caller *caller = &ui->breakdown.callers.items[i];
        struct line line = {0};
        line_add(&line, 0, STYLE_PLAIN, "   %7s calls  %s",
                 label_unit(UNIT_COUNT, (double)caller->calls).text,
                 caller->path == NO_INDEX
                     ? "outside any scope"
                     : label_path(summary, caller->path, canvas->width - 20).text);
        line_add(&line, 1, STYLE_FAINT, "  on %s", summary->threads.items[caller->thread].name);
        line_paint(&line, canvas);
    }
    if (count > SHOWN_CALLERS) {
        canvas->x = INDENT;
        canvas_wrap(canvas, STYLE_FAINT, label_format("and %zu more", count - SHOWN_CALLERS).text);
    }
}

static void paint_processes(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    static const enum column_id ids[] = {COLUMN_FRAME, COLUMN_SHARE, COLUMN_AVG,
                                         COLUMN_P99,   COLUMN_MAX,   COLUMN_END};
    const enum column_id *shown = row->loop == NO_INDEX ? ids + 1 : ids;
    const struct view_state *view = &ui->view;
    int name_width = MIN(canvas->width * 2 / 5, WIDEST_NAME);
    if (!ui->breakdown.processes.count)
        return;
    canvas_title(canvas,
                 label_format("In each process of this name, %s", span_name(view->span)).text);
    canvas->x = INDENT + name_width + 1;
    paint_columns(view, shown, NULL, STYLE_FAINT, canvas);
    ARRAY_FOR_EACH (cost, &ui->breakdown.processes) {
        if (!canvas_line_is_visible(canvas)) {
            canvas_next_line(canvas);
            continue;
        }
        const struct process_view *process = &cost->process;
        bool running = process->state == PROCESS_RUNNING && !process->recorded && !process->late;
        enum style style = process_view_looks_stale(process) ? STYLE_FAINT : STYLE_PLAIN;
        canvas->x = 1;
        canvas_put(canvas, STYLE_KEY,
                   process->id == view->process.id && !view->merged ? "› " : "  ");
        canvas_cell(canvas, style, name_width, ALIGN_LEFT,
                    label_format("%u %s%son %s", process->summary->pid,
                                 running ? "" : state_word(process), running ? "" : " ",
                                 process->summary->host)
                        .text);
        paint_columns(view, shown, &cost->figures, style, canvas);
    }
}

static void paint_row(const struct ui *ui, const struct row *row, struct canvas *canvas)
{
    const struct summary *summary = ui->view.figures.summary;
    const struct summary_path *path = &summary->paths.items[row->path];
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = 1;
    canvas_put(canvas, STYLE_HEADING, label_path(summary, row->path, canvas->width * 3 / 5).text);
    canvas->x += 3;
    if (path->file)
        canvas_put(canvas, STYLE_HEADING,
                   label_cut(label_format("%.900s:%u", path->file, path->line).text,
                             canvas->width - canvas->x, ALIGN_PATH)
                       .text);
    canvas_next_line(canvas);

    paint_figures(ui, row, canvas);
    if (ui->comparing)
        paint_change(ui, row, canvas);
    paint_charts(&ui->view, row, canvas);
    paint_callers(ui, row, canvas);
    paint_processes(ui, row, canvas);
}

static void paint_gauge(const struct process_view *process, const struct summary_gauge *gauge,
                        struct canvas *canvas)
{
    canvas_title(canvas, label_format("%s  %s", gauge->name, gauge_value(gauge).text).text);
    trend_chart(process, trend_of_gauge(gauge), UNIT_COUNT, CHART_HEIGHT, canvas);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    const struct summary *summary = ui->view.figures.summary;
    uint64_t id = ui->lists[PAGE_SCOPES].selected_id;
    if (shown_row(ui))
        paint_row(ui, shown_row(ui), canvas);
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        if (id == trend_of_gauge(gauge) || id == GAUGES_ID)
            paint_gauge(&ui->view.process, gauge, canvas);
    if (!canvas->line)
        canvas_title(canvas, "That row does not exist here.");
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    (void)width, (void)caution;
    if (shown_row(ui))
        line_add(status, 1, STYLE_PLAIN, "%s", scopes_what_if(&ui->view, shown_row(ui)).text);
}

const struct page details_page = {
    .title = "details",
    .hints = "Esc back  ↑↓ scroll  w whole run  Tab process  x what if  m merge  Space pause  "
             "[] step",
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
