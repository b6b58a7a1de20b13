/* The main page: scopes as a path tree, a call tree or a flat list, with the gauges under them. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <math.h>
#include <sys/param.h>

#define ON " on "
#define LEAST_RANGE 1.005 /* closer ends would read the same */

enum {
    WIDEST_NAME = 70,
    OVERLAP_PERCENT = 101, /* siblings' shares that add up to more are no rounding error */
};

/* An item's index counts through the outline's lines, the gauges' heading, then the gauges. */
static const struct row *row_of_item(const struct ui *ui, const struct ranked *item)
{
    if (!item || item->index >= ui->outline.lines.count)
        return NULL;
    return &ui->view.figures.rows.items[ui->outline.lines.items[item->index].row];
}

const struct row *scopes_selected_row(const struct ui *ui)
{
    return row_of_item(ui, list_selection(&ui->lists[PAGE_SCOPES]));
}

void scopes_fold(struct ui *ui, bool folded)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = scopes_selected_row(ui);
    if (!list_selection(list) || text_length(&list->filter) || (row && ui_is_flat(ui)))
        return;
    uint64_t id = list->selected_id;
    bool has_children = row ? row->first_child != NO_INDEX : id == GAUGES_ID;
    list->moved = true;
    if (has_children && outline_is_folded(&ui->outline, id) != folded)
        outline_fold(&ui->outline, id, folded);
    else if (folded && !row)
        list->selected_id = GAUGES_ID;
    else if (folded && row->parent != NO_INDEX)
        list->selected_id = ui->view.figures.rows.items[row->parent].id;
}

static void sort_rows(struct ui *ui, struct list *list)
{
    const struct figures *figures = &ui->view.figures;
    struct outline_order order = scope_columns_order(ui, list->layout.sort);
    order.inverted = list->inverted;
    ARRAY(double) changes = {0};
    if (list->layout.sort == SCOPE_COLUMN_CHANGE) {
        ARRAY_FOR_EACH (row, &figures->rows)
            *or_die(array_push(&changes)) =
                baseline_change(&ui->baseline, ui->view.tree, row).delta_ms;
        order.values = changes.items;
    }
    outline_sort(&ui->outline, figures, &order, &list->ranking);
    array_free(&changes);
}

static void list_gauges(const struct ui *ui, struct list *list)
{
    const struct summary *summary = ui->view.figures.summary;
    size_t heading = ui->outline.lines.count;
    bool open = text_length(&list->filter) || !outline_is_folded(&ui->outline, GAUGES_ID);
    for (size_t i = 0; i < summary->gauges.count; i++) {
        if (!list_matches(list, summary->gauges.items[i].name))
            continue;
        if (list->items.count == heading)
            list_add_item(list, GAUGES_ID, heading);
        if (open)
            list_add_item(list, trend_of_gauge(&summary->gauges.items[i]), heading + 1 + i);
    }
}

static bool is_match(const struct ui *ui, const struct ranked *item)
{
    return row_of_item(ui, item) ? ui->outline.lines.items[item->index].matches
                                 : item->id != GAUGES_ID;
}

static void seek_match(const struct ui *ui, struct list *list)
{
    for (size_t i = 0; i < list->items.count && !is_match(ui, list_selection(list)); i++)
        if (is_match(ui, &list->items.items[i]))
            list_select(list, i);
}

/* What was found stays visible when the filter goes. */
static void unfold_to_selection(struct ui *ui, const struct list *list)
{
    const struct row *row = row_find(&ui->view.figures, list->selected_id);
    if (gauge_find(ui->view.figures.summary, list->selected_id))
        outline_fold(&ui->outline, GAUGES_ID, false);
    while (row && row->parent != NO_INDEX) {
        row = &ui->view.figures.rows.items[row->parent];
        outline_fold(&ui->outline, row->id, false);
    }
}

void scopes_switch_tree(struct ui *ui, enum tree_kind tree)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = row_find(&ui->view.figures, list->selected_id);
    row = view_state_choose_tree(&ui->view, tree, row);
    list_select_later(list, row ? row->id : list->selected_id);
    unfold_to_selection(ui, list);
}

static void arrange(struct ui *ui, enum redo redo)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    if (redo >= REDO_ORDER) {
        scope_columns_list(ui, list);
        sort_rows(ui, list);
    }
    if (ui->outline.filtered && !text_length(&list->filter))
        unfold_to_selection(ui, list);
    outline_list(&ui->outline, &ui->view.figures, text_string(&list->filter));
    list->items.count = 0;
    for (size_t i = 0; i < ui->outline.lines.count; i++)
        list_add_item(list, ui->view.figures.rows.items[ui->outline.lines.items[i].row].id, i);
    list_gauges(ui, list);
    list_reselect(list);
    if (list->seeking)
        seek_match(ui, list);
    list->seeking = false;
}

static const char *idle_mark(const struct row *row)
{
    return row->idle ? " (idle)" : "";
}

/* The name of the loop that a row is measured against; NULL if it is the one in the header. */
static const char *other_loop(const struct view_state *view, const struct row *row)
{
    if (row->loop == NO_INDEX || row->loop == view_state_loop(view))
        return NULL;
    return view->figures.summary->threads.items[row->loop].name;
}

/* In a call tree, a scope shows its whole path unless its caller is also its parent. */
static bool shows_whole_path(const struct ui *ui, const struct row *row)
{
    const struct figures *figures = &ui->view.figures;
    uint32_t above = row->parent == NO_INDEX ? NO_INDEX : figures->rows.items[row->parent].path;
    return ui_is_flat(ui) || figures->summary->paths.items[row->path].parent != above;
}

/* Counts bytes, not columns: that errs on the wide side, and is quick for 10,000 rows. */
static int longest_name(const struct ui *ui)
{
    const struct summary *summary = ui->view.figures.summary;
    size_t longest = strlen("▾ Gauges");
    ARRAY_FOR_EACH (row, &ui->view.figures.rows) {
        size_t length = strlen(idle_mark(row)) + (ui_is_flat(ui) ? 0 : 2 * row->depth + 1);
        const char *loop = other_loop(&ui->view, row);
        length += loop ? strlen(ON) + strlen(loop) : 0;
        uint32_t path = row->path;
        do {
            length += 1 + strlen(summary->paths.items[path].name);
            path = summary->paths.items[path].parent;
        } while (shows_whole_path(ui, row) && path != NO_INDEX && length < WIDEST_NAME);
        longest = MAX(longest, length + (!ui_is_flat(ui) && shows_whole_path(ui, row)));
    }
    return (int)MIN(longest, WIDEST_NAME);
}

static void paint_name(const struct ui *ui, const struct outline_line *line, int width,
                       enum style style, struct canvas *canvas)
{
    const struct row *row = &ui->view.figures.rows.items[line->row];
    int end = canvas->x + width;
    if (!ui_is_flat(ui)) {
        /* The indent stops at half the column, so that deep rows' names still show. */
        canvas->x += MIN(2 * (int)row->depth, width / 4 * 2);
        canvas_put(canvas, STYLE_FAINT,
                   row->first_child == NO_INDEX ? "  "
                   : line->folded               ? "▸ "
                                                : "▾ ");
    }
    int room = end - canvas->x - (int)strlen(idle_mark(row));
    struct label name = shows_whole_path(ui, row) ? label_row_path(&ui->view.figures, row, room)
                                                  : label_cut(row->name, room, ALIGN_LEFT);
    canvas_put(canvas, style, name.text);
    canvas_put(canvas, STYLE_FAINT, idle_mark(row));
    const char *loop = other_loop(&ui->view, row);
    if (loop && end - canvas->x > (int)strlen(ON))
        canvas_put(canvas, STYLE_FAINT,
                   label_format(ON "%s",
                                label_cut(loop, end - canvas->x - (int)strlen(ON), ALIGN_PATH).text)
                       .text);
    canvas->x = end + 1;
}

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct ui *ui = context;
    const struct row *row = row_of_item(ui, item);
    if (row) {
        const struct outline_line *line = &ui->outline.lines.items[item->index];
        enum style style =
            row->idle || !line->matches || ui->view.stale ? STYLE_FAINT : STYLE_PLAIN;
        if (column->key == COLUMN_NAME)
            paint_name(ui, line, column->width, style, canvas);
        else
            scope_column_paint(ui, column, row, style, canvas);
    } else if (column->key != COLUMN_NAME) {
        return;
    } else if (item->id == GAUGES_ID) {
        canvas_put(canvas, STYLE_FAINT, outline_is_folded(&ui->outline, GAUGES_ID) ? "▸ " : "▾ ");
        canvas_put(canvas, STYLE_STRONG, "Gauges");
    } else {
        size_t index = item->index - ui->outline.lines.count - 1;
        canvas->x += 2;
        gauge_paint(&ui->view.process, &ui->view.process.summary->gauges.items[index], canvas);
    }
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    scope_columns_fit(ui, list, canvas->width, longest_name(ui));
    list_paint(list, canvas, paint_cell, ui);

    if (!ui->view.figures.rows.count)
        canvas_note(canvas, "This process has not entered a scope yet.");
    else if (!ui->view.merged && !text_length(&list->filter))
        stacks_paint_briefly(&ui->view.process, canvas);
}

struct label scopes_what_if(const struct view_state *view, const struct row *row)
{
    const struct row_figures *figures = &row->in[view->span];
    struct label how =
        view->speedup == HALF_CUT ? label_format("twice") : label_format("%g times", view->speedup);
    const char *loop = other_loop(view, row);
    bool of_requests = loop_is_requests(view->figures.summary, row->loop);
    struct label where =
        label_format("%s%s", loop && !of_requests ? ON : "", loop && !of_requests ? loop : "");
    if (figures->speedup_best > figures->speedup * LEAST_RANGE && !of_requests)
        return label_format("%s as fast likely gives %s fps%s", how.text,
                            label_unit(UNIT_FPS, figures->half_cut_fps_best).text, where.text);
    if (figures->saved_ms > 0)
        return label_format("%s as fast saves %s a %s%s", how.text,
                            label_duration(figures->saved_ms).text,
                            loop_noun(view->figures.summary, row->loop), where.text);
    if (!isnan(figures->saved_ms))
        return label_format("runs beside the %s's thread",
                            loop_noun(view->figures.summary, row->loop));
    if (!isnan(figures->speedup))
        return label_format("%s as fast speeds the work up %s", how.text,
                            label_unit(UNIT_FACTOR, figures->speedup).text);
    return label_format("%s", row->idle ? "idle: it is no part of the work" : "");
}

static void describe_overlap(const struct ui *ui, const struct row *row, struct line *caution)
{
    double sum = 0;
    const struct row *rows = ui->view.figures.rows.items;
    uint32_t first =
        row->parent == NO_INDEX ? ui->view.figures.first_row : rows[row->parent].first_child;
    for (uint32_t i = first; i != NO_INDEX; i = rows[i].next_sibling)
        sum += fmax(rows[i].in[ui->view.span].share_percent, 0);
    if (ui_is_flat(ui) || sum < OVERLAP_PERCENT)
        return;
    line_add(caution, 0, STYLE_FAINT, "Shares at this level overlap, and add up to %.0f%%", sum);
    line_add(caution, 1, STYLE_FAINT, ": some run inside others");
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    const struct summary *summary = ui->view.figures.summary;
    const struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = scopes_selected_row(ui);
    const struct summary_gauge *gauge = gauge_find(summary, list->selected_id);
    if (row) {
        const struct summary_path *path = &summary->paths.items[row->path];
        line_add(status, 0, STYLE_STRONG, "%s",
                 label_row_path(&ui->view.figures, row, width - 12).text);
        if (path->file)
            line_add(status, 3, STYLE_FAINT, "  %s:%u", basename(path->file), path->line);
        if (view_state_has_several_threads(&ui->view))
            line_add(status, 2, STYLE_FAINT, "  on %s", row_threads_label(&ui->view, row).text);
        line_add(status, 1, STYLE_PLAIN, "  %s", scopes_what_if(&ui->view, row).text);
        if (row->path_count > 1)
            line_add(caution, 0, STYLE_FAINT, "One scope under %u parents; Enter lists them",
                     row->path_count);
        describe_overlap(ui, row, caution);
    } else if (gauge && list_selection(list)) {
        line_add(status, 0, STYLE_STRONG, "%s", label_cut(gauge->name, width / 2, ALIGN_PATH).text);
        line_add(status, 0, STYLE_PLAIN, "  %s", gauge_label(gauge->value).text);
        line_add(status, 1, STYLE_FAINT, "  %s", gauge_extremes(gauge).text);
    }
}

const struct page scopes_page = {
    .hints = "s share  f half-cut  <> sort  ←→ fold  / find  Tab process  Enter details  "
             "1-6 views  p list  w whole run  Space pause  [] step  b baseline  x what if  "
             "t thread  m merge",
    .is_list = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
