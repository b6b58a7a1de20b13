/* What is said of a row in words: at the foot of the screen, and in the header. */
#include "protocol/report/stand_in.h"
#include "viewer/tui/names.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <math.h>

#define ON " on "
#define LEAST_RANGE 1.005 /* closer ends would read the same */

const char *scope_other_loop(const struct view_state *view, const struct row *row)
{
    if (row->loop == NO_INDEX || row->loop == view_state_loop(view))
        return NULL;
    return view->figures->summary->threads.items[row->loop].name;
}

struct label scope_what_if(const struct view_state *view, const struct row *row)
{
    if (row_lacks_samples(row, view->span))
        return label_format("had no sample in this time");
    const struct row_figures *figures = &row->in[view->span];
    struct label how =
        view->speedup == HALF_CUT ? label_format("twice") : label_format("%g times", view->speedup);
    const char *loop = scope_other_loop(view, row);
    bool of_requests = loop_is_requests(view->figures->summary, row->loop);
    struct label where =
        label_format("%s%s", loop && !of_requests ? ON : "", loop && !of_requests ? loop : "");
    if (figures->speedup_best > figures->speedup * LEAST_RANGE && !of_requests)
        return label_format("%s as fast likely gives %s fps%s", how.text,
                            label_unit(UNIT_FPS, figures->half_cut_fps_best).text, where.text);
    if (figures->saved_ms > 0)
        return label_format("%s as fast saves %s a %s%s", how.text,
                            label_duration(figures->saved_ms).text,
                            loop_noun(view->figures->summary, row->loop), where.text);
    if (!isnan(figures->saved_ms))
        return label_format("runs beside the %s's thread",
                            loop_noun(view->figures->summary, row->loop));
    if (!isnan(figures->speedup))
        return label_format("%s as fast speeds the work up %s", how.text,
                            label_unit(UNIT_FACTOR, figures->speedup).text);
    return label_format("%s", row->idle ? "idle: it is no part of the work" : "");
}

static bool is_mostly_self(const struct view_state *view, const struct row *row)
{
    const struct row_figures *figures = &row->in[view->span];
    return !row_is_estimate(row) && !row->idle && !row_has_functions(view->figures, row) &&
           figures->self_ms > figures->total_ms / 2;
}

static bool runs_in_parallel(const struct view_state *view, const struct row *row)
{
    const struct row_figures *figures = &row->in[view->span];
    if (row->idle || row->loop == NO_INDEX || loop_is_requests(view->figures->summary, row->loop))
        return false;
    double work_ms = loop_figures(view->figures->summary, row->loop, view->span).work_ms;
    return 100 * figures->frame_ms / work_ms > figures->work_percent_best + 5;
}

/* False if the row and its siblings add up to no more than the row above. */
static bool describe_overlap(const struct ui *ui, const struct row *row, struct line *caution)
{
    enum span span = ui->view.span;
    const struct row *rows = ui->view.figures->rows.items;
    bool at_top = row->parent == NO_INDEX;
    double sum = 0, whole = at_top ? 100 : rows[row->parent].in[span].work_percent;
    for (uint32_t i = at_top ? ui->view.figures->first_row : rows[row->parent].first_child;
         i != NO_INDEX; i = rows[i].next_sibling)
        sum += rows[i].loop == row->loop ? fmax(rows[i].in[span].work_percent, 0) : 0;
    if (ui_is_flat(ui) || ui->page == PAGE_FLAME || !(sum > whole + 1) ||
        (!at_top && rows[row->parent].loop != row->loop))
        return false;
    line_add(caution, 0, STYLE_FAINT, "Shares at this level overlap, and add up to %.0f%%", sum);
    line_add(caution, 1, STYLE_FAINT, ": some run inside others");
    return true;
}

static void describe_caution(const struct ui *ui, const struct row *row, struct line *caution)
{
    const struct view_state *view = &ui->view;
    if (stand_in_meaning(row)) {
        line_add(caution, 0, STYLE_PLAIN, "%s", stand_in_meaning(row));
    } else if (row_is_estimate(row)) {
        line_add(caution, 0, STYLE_FAINT, "~ marks an estimate from samples");
        if (view->span == SPAN_RECENT)
            line_add(caution, 1, STYLE_FAINT, "; w makes it steadier");
        if (ui->outline.folding != FOLD_NONE && ui->page == PAGE_SCOPES)
            line_add(caution, 2, STYLE_FAINT, "; E lists all functions");
    } else if (row->path_count > 1) {
        line_add(caution, 0, STYLE_FAINT, "One scope under %u parents; Enter lists them",
                 row->path_count);
    } else if (runs_in_parallel(view, row)) {
        line_add(caution, 0, STYLE_FAINT, "Times are summed over threads");
        line_add(caution, 1, STYLE_FAINT, "; share is what the %s waits for",
                 view_state_noun(view));
    } else if (is_mostly_self(view, row) && sampling_can_start(ui)) {
        line_add(caution, 0, STYLE_FAINT, "Mostly self time: ");
        line_add(caution, 0, STYLE_KEY, "S");
        line_add(caution, 0, STYLE_PLAIN, " looks inside");
        line_add(caution, 1, STYLE_FAINT, ", by sampling call stacks");
    } else if (!describe_overlap(ui, row, caution) && is_mostly_self(view, row) &&
               !view->figures->summary->samples.count && sampling_is_out_of_reach(ui)) {
        line_add(caution, 0, STYLE_FAINT,
                 "Mostly self time: PROF_SAMPLE=1 would show its functions");
    }
}

void scope_describe(const struct ui *ui, const struct row *row, int width, struct line *status,
                    struct line *caution)
{
    const struct figures *figures = ui->view.figures;
    const struct summary_path *site = row_site(figures, row);
    struct label name = row->kind == ROW_FUNCTION ? label_cut(row->name, width - 12, ALIGN_LEFT)
                                                  : label_row_path(figures, row, width - 12);
    line_add(status, 0, STYLE_STRONG, "%s", name.text);
    if (row->kind == ROW_FUNCTION)
        line_add(status, 2, STYLE_FAINT, " in %s",
                 label_row_path(figures, row_scope(figures, row), width / 3).text);
    if (site)
        line_add(status, 4, STYLE_FAINT, "  %s:%u", basename(site->file), site->line);
    if (view_state_has_several_threads(&ui->view) && row->path != NO_INDEX)
        line_add(status, 2, STYLE_FAINT, "  on %s", row_threads_label(&ui->view, row).text);
    line_add(status, 1, STYLE_PLAIN, "  %s", scope_what_if(&ui->view, row).text);
    describe_caution(ui, row, caution);
}

static struct label self_time_label(const struct row *row, enum span span)
{
    const struct row_figures *figures = &row->in[span];
    return label_duration(isnan(figures->frame_self_ms) ? figures->self_ms
                                                        : figures->frame_self_ms);
}

static void describe_work(const struct ui *ui, int width, int rank, struct line *line)
{
    const struct view_state *view = &ui->view;
    const struct row *row = ui->heaviest.work;
    int detail_rank = rank + (ui->heaviest.wait ? 3 : 1);
    line_add(line, rank, STYLE_PLAIN, "most self time: ");
    if (row->kind == ROW_FUNCTION) {
        line_add(line, rank, STYLE_STRONG, "~%s", name_cut(row->name, width * 3 / 10).text);
        line_add(line, detail_rank, STYLE_FAINT, " in %s",
                 label_row_path(view->by_scope, row_scope(view->by_scope, row), width / 4).text);
    } else {
        line_add(line, rank, STYLE_STRONG, "%s",
                 label_row_path(view->by_scope, row, width * 2 / 5).text);
    }
    line_add(line, rank, STYLE_PLAIN, " %s", self_time_label(row, ui->heaviest.span).text);
    if (!isnan(row->in[ui->heaviest.span].frame_self_ms))
        line_add(line, detail_rank + 1, STYLE_PLAIN, " a %s", view_state_noun(view));
    if (!row_is_estimate(row) && sampling_can_start(ui))
        line_add(line, detail_rank, STYLE_FAINT, " (S looks inside)");
}

/* By its scope: a futex is the same in every wait. */
static void describe_wait(const struct ui *ui, int width, int rank, struct line *line)
{
    const struct figures *figures = ui->view.by_scope;
    line_add(line, rank, STYLE_PLAIN, "%swaits %s", ui->heaviest.work ? "; " : "",
             self_time_label(ui->heaviest.wait, ui->heaviest.span).text);
    line_add(line, rank + 1, STYLE_PLAIN, " in %s",
             label_row_path(figures, row_scope(figures, ui->heaviest.wait), width / 4).text);
}

static bool describe_suspension(const struct view_state *view, int width, int rank,
                                struct line *line)
{
    const struct summary *summary = view->figures->summary;
    struct heaviest_suspension most =
        heaviest_suspension(summary, view->span, view_state_loop(view));
    if (most.path == NO_INDEX)
        return false;
    line_add(line, rank, STYLE_PLAIN, "most suspended: ");
    line_add(line, rank, STYLE_STRONG, "%s", label_path(summary, most.path, width * 2 / 5).text);
    line_add(line, rank, STYLE_PLAIN, " %s", label_duration(most.ms).text);
    line_add(line, rank + 1, STYLE_PLAIN, " a request");
    line_add(line, rank, STYLE_PLAIN, "   ");
    return true;
}

void scope_describe_heaviest(const struct ui *ui, int width, int rank, struct line *line)
{
    if (ui->page == PAGE_SCOPES && ui->outline.filtered) {
        size_t matches = 0;
        ARRAY_FOR_EACH (listed, &ui->outline.lines)
            matches += listed->matches;
        line_add(line, rank, STYLE_PLAIN, "%zu of %zu rows match   ", matches,
                 ui->view.figures->rows.count);
        return;
    }
    if (describe_suspension(&ui->view, width, rank, line))
        return;
    if (ui->heaviest.span != ui->view.span)
        line_add(line, rank, STYLE_FAINT, "run's ");
    if (ui->heaviest.work)
        describe_work(ui, width, rank, line);
    if (ui->heaviest.wait)
        describe_wait(ui, width, ui->heaviest.work ? rank + 1 : rank, line);
    if (!ui->heaviest.work && !ui->heaviest.wait)
        line_add(line, rank, STYLE_FAINT, "no work was measured in this time");
    line_add(line, rank, STYLE_PLAIN, "   ");
}
