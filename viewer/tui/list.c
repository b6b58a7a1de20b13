/* The one widget behind every table. */
#include "viewer/tui/list.h"

#include "viewer/base/or_die.h"

#include <sys/param.h>

enum {
    GUTTER = 1, /* for the sign of the selection */
    LAST_RANK = 20,
};

struct list_column *list_add_field(struct list *list, struct list_column field)
{
    struct list_column *added = or_die(array_push(&list->fields));
    *added = field;
    return added;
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

void list_settle(struct list *list)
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

void list_aim(struct list *list, uint64_t id)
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

void list_sort_by(struct list *list, int key, bool inverted)
{
    list->sort = key;
    list->inverted = inverted;
    ranking_forget(&list->ranking);
}

void list_sort_by_next(struct list *list, int direction)
{
    long count = (long)list->fields.count, at = 0;
    for (long i = 0; i < count; i++)
        if (list->fields.items[i].key == list->sort)
            at = i;
    for (long tries = 0; tries < count; tries++) {
        at = (at + direction + count) % count;
        if (list->fields.items[at].sortable) {
            list_sort_by(list, list->fields.items[at].key, false);
            return;
        }
    }
}

bool list_admits(const struct list *list, const char *text)
{
    return strcasestr(text, text_string(&list->filter)) != NULL;
}

/* Each field is followed by a space. The one that sorts is shown, however narrow the screen. */
static void fit_fields(struct list *list, int room)
{
    ARRAY_FOR_EACH (field, &list->fields)
        field->width = 0;
    bool full = false;
    for (int rank = 0; rank <= LAST_RANK && !full; rank++) {
        ARRAY_FOR_EACH (field, &list->fields) {
            int own_rank = field->key == list->sort ? 0 : field->rank;
            if (own_rank != rank)
                continue;
            field->width = field->least < room ? field->least : 0;
            room -= field->width ? field->width + 1 : 0;
            full |= !field->width;
        }
    }
    for (int before = 0; room != before;) {
        before = room;
        ARRAY_FOR_EACH (field, &list->fields) {
            if (room > 0 && field->width && field->width < field->most) {
                field->width++;
                room--;
            }
        }
    }
}

static void paint_titles(const struct list *list, struct canvas *canvas)
{
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = GUTTER;
    ARRAY_FOR_EACH (field, &list->fields) {
        if (!field->width)
            continue;
        int start = canvas->x, title_width = MIN(label_width(field->title), field->width);
        canvas_cell(canvas, STYLE_HEADING, field->width, field->align, field->title);
        if (field->key == list->sort) {
            /* Words naturally run upwards, and figures downwards. */
            bool upwards = (field->align != ALIGN_RIGHT) != list->inverted;
            canvas->x = start + (field->align == ALIGN_RIGHT ? field->width : title_width);
            canvas_put(canvas, STYLE_HEADING, upwards ? "▲" : "▼");
            canvas->x = start + field->width + 1;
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

void list_paint(struct list *list, struct canvas *canvas, list_painter *paint, const void *context)
{
    fit_fields(list, canvas->width - GUTTER);
    paint_titles(list, canvas);
    list->top = canvas->top + canvas->line;
    list->height = MAX(canvas_lines_left(canvas), 0);
    scroll_to_selection(list);

    for (size_t i = list->scroll; i < list->items.count && canvas_lines_left(canvas) > 0; i++) {
        if (i == list->selected) {
            canvas_fill(canvas, STYLE_SELECTED);
            canvas_put(canvas, STYLE_SELECTED, "›");
        }
        canvas->x = GUTTER;
        paint(context, list, &list->items.items[i], canvas);
        canvas_next_line(canvas);
    }
    if (!list->items.count && text_length(&list->filter)) {
        canvas->x = GUTTER;
        canvas_wrap(canvas, STYLE_FAINT, "Nothing matches. Esc clears the filter.");
    }
}

const struct list_column *list_field_at(const struct list *list, int x)
{
    int end = GUTTER;
    ARRAY_FOR_EACH (field, &list->fields) {
        end += field->width ? field->width + 1 : 0;
        if (field->width && x < end)
            return field;
    }
    return NULL;
}

void list_free(struct list *list)
{
    array_free(&list->fields);
    array_free(&list->items);
    ranking_forget(&list->ranking);
    text_free(&list->filter);
}
