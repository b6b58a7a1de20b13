/* A small table with no selection, as a part of a page. */
#pragma once

#include "viewer/tui/canvas.h"

struct cell {
    enum style style;
    struct label label;
};

/* A column that has a `most` is no wider than its longest cell, and is left out if all are empty.
 * Its cells are first asked for at that width. */
struct table {
    struct table_column *columns;
    size_t column_count, row_count;
    struct cell (*cell)(const void *context, size_t row, const struct table_column *column);
    const void *context;
};

/* Makes a column no wider than its title and its longest cell need; with 0, leaves it out. */
void table_column_limit(struct table_column *column, int longest);

/* Paints the titles and the rows from the canvas's present column, and sets the columns' widths. */
void table_paint(const struct table *table, struct canvas *canvas);
