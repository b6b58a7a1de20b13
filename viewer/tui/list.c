/* The one widget behind every table. */
#include "viewer/tui/list.h"

#include "viewer/base/or_die.h"

#include <sys/param.h>

void list_set_columns(struct list *list, const struct table_column *from, size_t count)
{
    or_die(array_resize(&list->layout.columns, count));
    memcpy(list->layout.columns.items, from, count * sizeof *from);
}

struct ranked *list_add_item(struct list *list, uint64_t id, size_t index)
{
    struct ranked *added = or_die(array_push(&list->items));
    *added = (struct ranked){.id = id, .index = (uint32_t)index};
    return added;
}

static void select_nearest(struct list *list, size_t item)
{
    if (!list->items.count)
        return;
    list->selected = MIN(item, list->items.count - 1);
    list->selected_id = list->items.items[list->selected].id;
}

void list_reselect(struct list *list)
{
    size_t item = list->selected;
    for (size_t i = 0; i < list->items.count; i++)
        if (list->items.items[i].id == list->selected_id)
            item = i;
    select_nearest(list, list->moved || item < (size_t)list->height ? item : 0);
}

const struct ranked *list_selection(const struct list *list)
{
    return list->items.count ? &list->items.items[list->selected] : NULL;
}

void list_select_later(struct list *list, uint64_t id)
{
    list->selected = 0;
    list->selected_id = id;
}

void list_select(struct list *list, size_t item)
{
    list->moved = true;
    select_nearest(list, item);
}

void list_move(struct list *list, long steps)
{
    list_select(list, (size_t)MAX(0, (long)list->selected + steps));
}

void list_set_order(struct list *list, int key, bool inverted)
{
    list->layout.sort = key;
    list->inverted = inverted;
    ranking_forget(&list->ranking);
}

void list_sort_by(struct list *list, int key, bool inverted)
{
    list_set_order(list, key, inverted);
    list_select_later(list, 0);
    list->moved = false;
}

void list_sort_by_next(struct list *list, int direction)
{
    long count = (long)list->layout.columns.count, at = 0;
    for (long i = 0; i < count; i++)
        if (list->layout.columns.items[i].key == list->layout.sort)
            at = i;
    for (long tries = 0; tries < count; tries++) {
        at = (at + direction + count) % count;
        if (list->layout.columns.items[at].sortable) {
            list_sort_by(list, list->layout.columns.items[at].key, false);
            return;
        }
    }
}

static void paint_titles(const struct list *list, struct canvas *canvas)
{
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = GUTTER;
    ARRAY_FOR_EACH (column, &list->layout.columns) {
        if (!column->width)
            continue;
        int start = canvas->x, title_width = MIN(label_width(column->title), column->width);
        canvas_cell(canvas, STYLE_HEADING, column->width, column->align, column->title);
        if (column->key == list->layout.sort) {
            /* Words naturally run upwards, and figures downwards. */
            bool upwards = (column->align != ALIGN_RIGHT) != list->inverted;
            canvas->x = start + (column->align == ALIGN_RIGHT ? column->width : title_width);
            canvas_put(canvas, STYLE_HEADING, upwards ? "▲" : "▼");
            canvas->x = start + column->width + 1;
        }
    }
    canvas_next_line(canvas);
}

static void scroll_to_selection(struct list *list)
{
    size_t height = (size_t)MAX(list->height, 1);
    list->scroll = MIN(list->scroll, list->items.count - MIN(height, list->items.count));
    list->scroll = MIN(list->scroll, list->selected);
    if (list->items.count && list->selected >= list->scroll + height)
        list->scroll = list->selected + 1 - height;
}

void list_fit(struct list *list, const struct canvas *canvas)
{
    list->layout.gap = 1;
    list->layout.clipped = true;
    table_layout_fit(&list->layout, canvas->width - GUTTER);
    list->top = canvas->top + canvas->line + 1;
    list->height = MAX(canvas_lines_left(canvas) - 1, 0);
    scroll_to_selection(list);
}

void list_paint(struct list *list, struct canvas *canvas, list_painter *paint, const void *context)
{
    list_fit(list, canvas);
    paint_titles(list, canvas);
    for (size_t i = list->scroll; i < list->items.count && canvas_lines_left(canvas) > 0; i++) {
        if (i == list->selected) {
            canvas_fill(canvas, STYLE_SELECTED);
            canvas_put(canvas, STYLE_SELECTED, "›");
        }
        canvas->x = GUTTER;
        ARRAY_FOR_EACH (column, &list->layout.columns)
            if (column->width)
                paint(context, &list->items.items[i], column, canvas);
        canvas_next_line(canvas);
    }
    if (!list->items.count && filter_is_set(&list->filter))
        canvas_note(canvas, "Nothing matches. Esc clears the filter.");
}

const struct table_column *list_column_at(const struct list *list, int x)
{
    int end = GUTTER;
    ARRAY_FOR_EACH (column, &list->layout.columns) {
        end += column->width ? column->width + 1 : 0;
        if (column->width && x < end)
            return column;
    }
    return NULL;
}

void list_free(struct list *list)
{
    array_free(&list->layout.columns);
    array_free(&list->items);
    ranking_forget(&list->ranking);
    filter_free(&list->filter);
}
