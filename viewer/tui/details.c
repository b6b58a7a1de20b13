/* All about one row: its source, figures, trend and distribution, who calls it, and how it does
 * in the other processes of the same name. For a gauge, its trend. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_fields.h"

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
    return row_find(&ui->scene.figures, ui->lists[PAGE_SCOPES].selected_id);
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    if (shown_row(ui))
        breakdown_compute(&ui->breakdown, &ui->scene, shown_row(ui));
}

/* In the table of a program with frames, "self ms" is that of one frame. */
static struct phrase title_of(const struct scene *scene, enum column_id column)
{
    return column == COLUMN_SELF && headline_loop(scene->figures.summary) != NO_INDEX
               ? phrase_format("self sum")
               : scope_column_title(column, scene->speedup);
}

/* One line of a table: titles if `figures` is NULL. The columns end with COLUMN_END. Those that
 * do not fit are left out. */
static void paint_columns(const struct scene *scene, const enum column_id *ids,
                          const struct row_figures *figures, enum style style, struct sheet *sheet)
{
    for (; *ids != COLUMN_END && sheet->x + columns[*ids].width <= sheet->width; ids++)
        sheet_cell(sheet, style, columns[*ids].width, ALIGN_RIGHT,
                   figures ? phrase_column(*ids, figures).text : title_of(scene, *ids).text);
    sheet_next_line(sheet);
}

static void paint_spans(const struct scene *scene, const enum column_id *ids, const struct row *row,
                        struct sheet *sheet)
{
    int label_width = sheet->width < 66 ? 4 : (int)strlen(span_name(SPAN_RUN));
    sheet->x = label_width + 2;
    paint_columns(scene, ids, NULL, STYLE_FAINT, sheet);
    for (int span = SPAN_RECENT; span >= SPAN_RUN; span--) {
        const char *brief = span == SPAN_RUN ? "run" : "last";
        sheet->x = 1;
        sheet_cell(sheet, STYLE_FAINT, label_width, ALIGN_LEFT,
                   label_width > 4 ? span_name(span) : brief);
        paint_columns(scene, ids, &row->in[span], STYLE_PLAIN, sheet);
    }
}

static void paint_figures(const struct scene *scene, const struct row *row, struct sheet *sheet)
{
    static const enum column_id framed[] = {COLUMN_FRAME,       COLUMN_SHARE, COLUMN_COUNT,
                                            COLUMN_TOTAL,       COLUMN_SELF,  COLUMN_HALF_CUT,
                                            COLUMN_FRAME_CALLS, COLUMN_END};
    static const enum column_id frameless[] = {COLUMN_SHARE, COLUMN_COUNT,   COLUMN_TOTAL,
                                               COLUMN_SELF,  COLUMN_SPEEDUP, COLUMN_END};
    static const enum column_id calls[] = {COLUMN_AVG, COLUMN_MIN, COLUMN_P50, COLUMN_P95,
                                           COLUMN_P99, COLUMN_MAX, COLUMN_END};
    paint_spans(scene, row->loop == NO_INDEX ? frameless : framed, row, sheet);
    if (row->in[SPAN_RUN].count > 0)
        paint_spans(scene, calls, row, sheet);
}

static void paint_change(const struct ui *ui, const struct row *row, struct sheet *sheet)
{
    struct change change = baseline_change(&ui->baseline, ui->scene.tree, row);
    if (change.verdict == VERDICT_NONE)
        return;
    struct line line = {0};
    line_add(&line, 0, STYLE_PLAIN, " Since the baseline: ");
    line_add(&line, 0, verdict_style(change.verdict), "%s", verdict_name(change.verdict));
    const char *each = row->loop == NO_INDEX ? "call" : "frame";
    if (isnan(change.delta_ms))
        line_add(&line, 1, STYLE_PLAIN, ", %s a %s",
                 phrase_duration(fmax(change.before_ms, change.after_ms)).text, each);
    else
        line_add(&line, 1, STYLE_PLAIN, ", from %s to %s a %s",
                 phrase_duration(change.before_ms).text, phrase_duration(change.after_ms).text,
                 each);
    if (isfinite(change.noise_ms))
        line_add(&line, 2, STYLE_FAINT, " (noise %s)", phrase_duration(change.noise_ms).text);
    line_paint(&line, sheet);
}

/* Trends are kept by path, so a row of the call tree or of one thread shows its path's. */
static void paint_trend(const struct scene *scene, const struct row *row, struct sheet *sheet)
{
    struct phrase whose = scene->merged ? phrase_format(", pid %u", scene->sight.summary->pid)
                          : scene->tree == TREE_CALLS || scene->thread_key
                              ? phrase_format(", whole path")
                              : (struct phrase){""};
    int left = sheet->x++;
    sheet_wrap(
        sheet, STYLE_STRONG,
        phrase_format("Time per %s%s", row->loop == NO_INDEX ? "0.5 s" : "frame", whose.text).text);
    sheet->x = left;
    trend_chart(&scene->sight, trend_of_row(scene->figures.summary, row), UNIT_MS, CHART_HEIGHT,
                sheet);
}

static void paint_distribution(const struct scene *scene, const struct row *row,
                               struct sheet *sheet)
{
    struct histogram calls = {0};
    if (!figures_histogram(&scene->figures, row, scene->span, &calls) || !calls.total)
        return;
    int left = sheet->x++;
    sheet_wrap(sheet, STYLE_STRONG,
               phrase_format("Calls by duration, %s", span_name(scene->span)).text);
    struct text chart = {0};
    int width = MIN(sheet->width - left - 1, WIDEST_CHART);
    plot_distribution(&calls, (struct plot_shape){width, CHART_HEIGHT, plot_locale_charset()},
                      &chart);
    sheet->x = left;
    sheet_block(sheet, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
}

static void paint_charts(const struct scene *scene, const struct row *row, struct sheet *sheet)
{
    sheet_next_line(sheet);
    bool side_by_side = sheet->width >= SIDE_BY_SIDE_WIDTH && row->in[SPAN_RUN].count > 0;
    struct sheet left = *sheet;
    left.width = MIN(side_by_side ? sheet->width / 2 : sheet->width, WIDEST_CHART);
    paint_trend(scene, row, &left);
    if (side_by_side)
        sheet->x = left.width;
    else
        sheet->line = left.line;
    paint_distribution(scene, row, sheet);
    sheet->line = MAX(sheet->line, left.line);
    sheet->x = 0;
}

static void paint_callers(const struct ui *ui, const struct row *row, struct sheet *sheet)
{
    const struct summary *summary = ui->scene.figures.summary;
    size_t count = ui->breakdown.callers.count;
    if (!count || isnan(row->in[SPAN_RUN].count))
        return;
    sheet_title(sheet, "Called by, in the whole run");
    for (size_t i = 0; i < MIN(count, SHOWN_CALLERS); i++) {
        const struct caller *caller = &ui->breakdown.callers.items[i];
        struct line line = {0};
        line_add(&line, 0, STYLE_PLAIN, "   %7s calls  %s",
                 phrase_unit(UNIT_COUNT, (double)caller->calls).text,
                 caller->path == NO_INDEX
                     ? "outside any scope"
                     : phrase_path(summary, caller->path, sheet->width - 20).text);
        line_add(&line, 1, STYLE_FAINT, "  on %s", summary->threads.items[caller->thread].name);
        line_paint(&line, sheet);
    }
    if (count > SHOWN_CALLERS) {
        sheet->x = INDENT;
        sheet_wrap(sheet, STYLE_FAINT, phrase_format("and %zu more", count - SHOWN_CALLERS).text);
    }
}

static void paint_peers(const struct ui *ui, const struct row *row, struct sheet *sheet)
{
    static const enum column_id ids[] = {COLUMN_FRAME, COLUMN_SHARE, COLUMN_AVG,
                                         COLUMN_P99,   COLUMN_MAX,   COLUMN_END};
    const enum column_id *shown = row->loop == NO_INDEX ? ids + 1 : ids;
    const struct scene *scene = &ui->scene;
    int name_width = MIN(sheet->width * 2 / 5, WIDEST_NAME);
    if (!ui->breakdown.peers.count)
        return;
    sheet_title(sheet,
                phrase_format("In each process of this name, %s", span_name(scene->span)).text);
    sheet->x = INDENT + name_width + 1;
    paint_columns(scene, shown, NULL, STYLE_FAINT, sheet);
    ARRAY_FOR_EACH (peer, &ui->breakdown.peers) {
        if (!sheet_line_is_visible(sheet)) {
            sheet_next_line(sheet);
            continue;
        }
        const struct sight *sight = &peer->sight;
        bool running = sight->state == PROCESS_RUNNING && !sight->recorded;
        enum style style = sight_looks_stale(sight) ? STYLE_FAINT : STYLE_PLAIN;
        sheet->x = 1;
        sheet_put(sheet, STYLE_KEY, sight->id == scene->sight.id && !scene->merged ? "› " : "  ");
        sheet_cell(sheet, style, name_width, ALIGN_LEFT,
                   phrase_format("%u %s%son %s", sight->summary->pid,
                                 running ? "" : state_word(sight), running ? "" : " ",
                                 sight->summary->host)
                       .text);
        paint_columns(scene, shown, &peer->figures, style, sheet);
    }
}

static void paint_row(const struct ui *ui, const struct row *row, struct sheet *sheet)
{
    const struct summary *summary = ui->scene.figures.summary;
    const struct summary_path *path = &summary->paths.items[row->path];
    sheet_fill(sheet, STYLE_HEADING);
    sheet->x = 1;
    sheet_put(sheet, STYLE_HEADING, phrase_path(summary, row->path, sheet->width * 3 / 5).text);
    sheet->x += 3;
    if (path->file)
        sheet_put(sheet, STYLE_HEADING,
                  phrase_cut(phrase_format("%.900s:%u", path->file, path->line).text,
                             sheet->width - sheet->x, ALIGN_PATH)
                      .text);
    sheet_next_line(sheet);

    paint_figures(&ui->scene, row, sheet);
    if (ui->comparing)
        paint_change(ui, row, sheet);
    paint_charts(&ui->scene, row, sheet);
    paint_callers(ui, row, sheet);
    paint_peers(ui, row, sheet);
}

static void paint_gauge(const struct sight *sight, const struct summary_gauge *gauge,
                        struct sheet *sheet)
{
    sheet_title(sheet, phrase_format("%s  %s", gauge->name, gauge_value(gauge).text).text);
    trend_chart(sight, trend_of_gauge(gauge), UNIT_COUNT, CHART_HEIGHT, sheet);
}

static void paint(struct ui *ui, struct sheet *sheet)
{
    const struct summary *summary = ui->scene.figures.summary;
    uint64_t id = ui->lists[PAGE_SCOPES].selected_id;
    if (shown_row(ui))
        paint_row(ui, shown_row(ui), sheet);
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        if (id == trend_of_gauge(gauge) || id == GAUGES_ID)
            paint_gauge(&ui->scene.sight, gauge, sheet);
    if (!sheet->line)
        sheet_title(sheet, "That row does not exist here.");
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    (void)width, (void)caution;
    if (shown_row(ui))
        line_add(status, 1, STYLE_PLAIN, "%s", scopes_what_if(&ui->scene, shown_row(ui)).text);
}

const struct page details_page = {
    .title = "details",
    .hints = "Esc back  ↑↓ scroll  w whole run  Tab process  x what if  m merge  Space pause  "
             "[] step",
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
