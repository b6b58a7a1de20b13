/* What clicks and the wheel do. */
#include "viewer/tui/action.h"
#include "viewer/tui/page.h"

enum {
    WHEEL_LINES = 3
};

static enum redo click_item(struct ui *ui, struct list *list, size_t item, int x)
{
    if (item != list->selected) {
        list_select(list, item);
        return REDO_NOTHING;
    }
    const struct outline_line *line =
        ui->page == PAGE_SCOPES && !ui_is_flat(ui) ? scopes_selected_line(ui) : NULL;
    if (line && line->has_children && list_column_at(list, x) == list->layout.columns.items)
        return handle_fold(ui, !line->folded);
    return handle_open(ui, 0);
}

enum redo mouse_press(struct ui *ui, struct key key)
{
    if (key.mouse != MOUSE_CLICK)
        return handle_move(ui, key.mouse == MOUSE_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
    if (ui_page(ui)->chart)
        ui_page(ui)->chart->click(ui, key.x, key.y);
    struct list *list = ui_list(ui);
    if (!list)
        return REDO_NOTHING;
    int line = key.y - list->top;
    const struct table_column *column = list_column_at(list, key.x);
    if (line == -1 && column && column->sortable) {
        list_sort_by(list, column->key, column->key == list->layout.sort && !list->inverted);
        return REDO_ORDER;
    }
    if (line < 0 || line >= list->height || list->scroll + (size_t)line >= list->items.count)
        return REDO_NOTHING;
    return click_item(ui, list, list->scroll + (size_t)line, key.x);
}
