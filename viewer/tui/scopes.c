/* The main page: scopes as a path tree, a call tree or a flat list, with the gauges under them. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"
#include "viewer/tui/scope_name.h"

#include <sys/param.h>

/* An item's index counts through the outline's lines, the gauges' heading, then the gauges. */
static const struct row *row_of_item(const struct ui *ui, const struct ranked *item)
{
    if (!item || item->index >= ui->outline.lines.count)
        return NULL;
    return &ui->view.figures->rows.items[ui->outline.lines.items[item->index].row];
}

const struct row *scopes_selected_row(const struct ui *ui)
{
    return row_of_item(ui, list_selection(&ui->lists[PAGE_SCOPES]));
}

const struct outline_line *scopes_selected_line(const struct ui *ui)
{
    const struct ranked *item = list_selection(&ui->lists[PAGE_SCOPES]);
    return row_of_item(ui, item) ? &ui->outline.lines.items[item->index] : NULL;
}

void scopes_fold(struct ui *ui, bool folded)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = scopes_selected_row(ui);
    if (!list_selection(list) || filter_is_set(&list->filter) || (row && ui_is_flat(ui)))
        return;
    const struct outline_line *line = scopes_selected_line(ui);
    uint64_t id = list->selected_id;
    bool has_children = line ? line->has_children : id == GAUGES_ID;
    list->moved = true;
    bool is_folded =
        line ? line->folded || (line->left_out && !folded) : outline_is_folded(&ui->outline, id);
    if (has_children && is_folded != folded) {
        outline_fold(&ui->outline, id, folded);
    } else if (folded && !line) {
        list->selected_id = GAUGES_ID;
    } else if (folded && line->depth) {
        const struct outline_line *above = line;
        while (above->depth >= line->depth)
            above--;
        list->selected_id = ui->view.figures->rows.items[above->row].id;
    }
}

static void sort_rows(struct ui *ui, struct list *list)
{
    const struct figures *figures = ui->view.figures;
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
    const struct summary *summary = ui->view.figures->summary;
    size_t heading = ui->outline.lines.count;
    bool open = filter_is_set(&list->filter) || !outline_is_folded(&ui->outline, GAUGES_ID);
    for (size_t i = 0; i < summary->gauges.count; i++) {
        if (!filter_matches(&list->filter, summary->gauges.items[i].name))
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
    const struct row *row = row_find(ui->view.figures, list->selected_id);
    if (gauge_find(ui->view.figures->summary, list->selected_id))
        outline_fold(&ui->outline, GAUGES_ID, false);
    while (row && row->parent != NO_INDEX) {
        row = row_parent(ui->view.figures, row);
        outline_fold(&ui->outline, row->id, false);
    }
}

void scopes_switch_tree(struct ui *ui, enum tree_kind tree)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = row_find(ui->view.figures, list->selected_id);
    if (!list->moved)
        row = NULL;
    row = view_state_choose_tree(&ui->view, tree, row);
    list_select_later(list, row ? row->id : list->selected_id);
    if (list->moved)
        unfold_to_selection(ui, list);
}

static void arrange(struct ui *ui, enum redo redo)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    if (redo >= REDO_ORDER) {
        scope_columns_list(ui, list);
        sort_rows(ui, list);
    }
    if (ui->outline.filtered && !filter_is_set(&list->filter))
        unfold_to_selection(ui, list);
    outline_list(&ui->outline, ui->view.figures, &list->filter,
                 list->moved ? list->selected_id : 0);
    list->items.count = 0;
    for (size_t i = 0; i < ui->outline.lines.count; i++)
        list_add_item(list, ui->view.figures->rows.items[ui->outline.lines.items[i].row].id, i);
    list_gauges(ui, list);
    if (!list->moved)
        list_select_later(list, 0);
    list_reselect(list);
    if (list->seeking)
        seek_match(ui, list);
    list->seeking = false;
}

/* What the cells are made from. */
struct cell_source {
    const struct ui *ui;
    name_list names; /* of the rows in view */
};

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct cell_source *source = context;
    const struct ui *ui = source->ui;
    const struct row *row = row_of_item(ui, item);
    if (row) {
        const struct outline_line *line = &ui->outline.lines.items[item->index];
        enum style style =
            row->idle || !line->matches || ui->view.stale ? STYLE_FAINT : STYLE_PLAIN;
        if (column->key == COLUMN_NAME)
            scope_name_paint(
                ui, line,
                names_cut(&source->names, item->index - ui->lists[PAGE_SCOPES].scroll).text,
                column->width, style, canvas);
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
    scope_columns_fit(ui, list, canvas->width, scope_names_longest(ui));
    list_fit(list, canvas);
    struct cell_source source = {.ui = ui};
    size_t end = MIN(list->scroll + (size_t)list->height, ui->outline.lines.count);
    for (size_t i = list->scroll; i < end; i++)
        scope_name_add(ui, &ui->outline.lines.items[i], list->layout.columns.items->width,
                       &source.names);
    list_paint(list, canvas, paint_cell, &source);
    names_free(&source.names);

    if (!ui->view.figures->rows.count)
        canvas_note(canvas, "This process has not entered a scope yet.");
    else if (!ui->view.merged && !filter_is_set(&list->filter))
        stacks_paint_briefly(&ui->view.process, canvas);
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    const struct summary *summary = ui->view.figures->summary;
    const struct list *list = &ui->lists[PAGE_SCOPES];
    const struct row *row = scopes_selected_row(ui);
    const struct summary_gauge *gauge = gauge_find(summary, list->selected_id);
    if (row) {
        scope_describe(ui, row, width, status, caution);
        uint32_t left_out = scopes_selected_line(ui)->left_out;
        if (left_out) {
            caution->parts.count = 0;
            line_add(caution, 0, STYLE_FAINT, "+%u: tiny scopes are left out; Right lists them",
                     left_out);
        }
    } else if (gauge && list_selection(list)) {
        line_add(status, 0, STYLE_STRONG, "%s", label_cut(gauge->name, width / 2, ALIGN_PATH).text);
        line_add(status, 0, STYLE_PLAIN, "  %s", gauge_label(gauge->value).text);
        line_add(status, 1, STYLE_FAINT, "  %s", gauge_extremes(gauge).text);
    }
}

const struct page scopes_page = {
    .hints = "Enter details  4 *  7 flame  / find  c *  f *  S sample  8 graph  p processes  "
             "←→ fold  <> sort  w *  Space *  [] step  b baseline  x what if  t thread  m merge",
    .is_list = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
