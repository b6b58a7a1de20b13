/* The one widget behind every table: fields that give way as the screen narrows, a sort key, a
 * filter, and a selection that goes by identity, so that it survives any refresh. */
#pragma once

#include "viewer/model/live/ranking.h"
#include "viewer/tui/canvas.h"

struct list_column {
    int key; /* the page's name for it */
    char title[16];
    enum align align;
    int least, most; /* widths; `most` is 0 unless it can use spare room */
    int rank;        /* the highest gives way first */
    bool sortable;
    int width; /* as last painted; 0 where there was no room for it */
};

/* A zeroed one is empty, and sorted by the field with key 0. */
struct list {
    ARRAY(struct list_column) fields;
    int sort;
    bool inverted;
    struct ranking ranking;
    struct text filter;
    bool seeking; /* the filter is new, so the selection should go to a match */

    ranked_list items;
    size_t selected, scroll;
    uint64_t selected_id;
    bool moved;      /* by the user; until then the view stays at the top */
    int top, height; /* of the items on the screen, as last painted */
};

struct list_column *list_add_field(struct list *list, struct list_column field);
struct ranked *list_add_item(struct list *list, uint64_t id, size_t index);

/* Finds the selection again, once the items have been listed anew. */
void list_settle(struct list *list);

/* NULL in an empty list. */
const struct ranked *list_selection(const struct list *list);

/* The next listing selects the item with this id, or the first if there is none. */
void list_aim(struct list *list, uint64_t id);

void list_select(struct list *list, size_t item);
void list_move(struct list *list, long steps);

/* The next listing will be in exact order. */
void list_sort_by(struct list *list, int key, bool inverted);
void list_sort_by_next(struct list *list, int direction);

/* Whether the filter, in any letter case, is part of this text. */
bool list_admits(const struct list *list, const char *text);

/* Paints the titles, and the items that fit in the rest of the canvas. */
typedef void list_painter(const void *context, const struct list *list, const struct ranked *item,
                          struct canvas *canvas);
void list_paint(struct list *list, struct canvas *canvas, list_painter *paint, const void *context);

/* The field at a column of the screen, or NULL. */
const struct list_column *list_field_at(const struct list *list, int x);

void list_free(struct list *list);
