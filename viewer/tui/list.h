/* The one widget behind every table: columns that are dropped as the screen narrows, a sort key, a
 * filter, and a selection that goes by identity, so that it survives any refresh. */
#pragma once

#include "viewer/model/live/filter.h"
#include "viewer/model/live/ranking.h"
#include "viewer/tui/canvas.h"

/* A zeroed one is empty, and sorted by the column with key 0. */
struct list {
    struct table_layout layout; /* as last painted */
    bool inverted;
    struct ranking ranking;
    struct filter filter;
    bool seeking; /* the filter has changed, so the selection should go to a match */

    ranked_list items;
    size_t selected, scroll;
    uint64_t selected_id;
    bool moved;      /* the user has moved the selection; until then it stays at the top */
    int top, height; /* of the items on the screen, as last painted */
};

void list_set_columns(struct list *list, const struct table_column *from, size_t count);
struct ranked *list_add_item(struct list *list, uint64_t id, size_t index);

/* Finds the selection again, once the items have been listed anew. */
void list_reselect(struct list *list);

/* NULL in an empty list. */
const struct ranked *list_selection(const struct list *list);

/* The next listing selects the item with this id, or the first if there is none. */
void list_select_later(struct list *list, uint64_t id);

void list_select(struct list *list, size_t item);
void list_move(struct list *list, long steps);

/* The next listing will be in exact order. The user's choice of one also goes to its top. */
void list_set_order(struct list *list, int key, bool inverted);
void list_sort_by(struct list *list, int key, bool inverted);
void list_sort_by_next(struct list *list, int direction);

/* Sets the columns' widths, and the items in view, as list_paint would on this canvas. */
void list_fit(struct list *list, const struct canvas *canvas);

/* Paints the titles, and calls `paint` for each cell that fits in the rest of the canvas. */
typedef void list_painter(const void *context, const struct ranked *item,
                          const struct table_column *column, struct canvas *canvas);
void list_paint(struct list *list, struct canvas *canvas, list_painter *paint, const void *context);

/* The column at a column of the screen, or NULL. */
const struct table_column *list_column_at(const struct list *list, int x);

void list_free(struct list *list);
