/* The one layout of every table, on the screen and in text: which columns show, and how wide. */
#pragma once

#include "protocol/containers/text.h"

enum align {
    ALIGN_RIGHT,
    ALIGN_LEFT,
    ALIGN_PATH, /* to the left, but cut at its start, since a path says most at its end */
};

struct table_column {
    int key; /* the table's own name for it */
    char title[16];
    enum align align;
    int wanted;      /* its width, where there is room; with 0, it is left out */
    int least, most; /* 0 unless it can do with less, or use more */
    int rank;        /* the highest is dropped first */
    bool sortable;
    int width; /* what table_layout_fit gave it; 0 where there was no room */
};

struct table_layout {
    ARRAY(struct table_column) columns;
    int gap;      /* after each column */
    int sort;     /* the key of a column that counts as of rank 0 */
    bool clipped; /* even rank 0 is dropped if it does not fit */
};

/* `room` includes the gap after the last column. */
void table_layout_fit(struct table_layout *layout, int room);

enum {
    TEXT_TABLE_GAP = 2,
    TEXT_TABLE_WIDEST = 48, /* a wider cell counts as its column's `least` */
};

/* A table whose columns are as wide as their cells. Row 0 has the titles. A zeroed one is empty.
 * Running out of memory sets text.failed. */
struct text_table {
    struct table_layout layout;
    struct text text; /* of all cells, row by row */
    ARRAY(struct table_cell) cells;
};

/* Add all columns first. One whose cells are all empty is left out. */
void text_table_add_column(struct text_table *table, struct table_column column, const char *title);

/* Makes a cell of the printable text that was added to table->text since the last one. */
void text_table_end_cell(struct text_table *table);

/* With a width of 0, every column stays. */
void text_table_fit(struct text_table *table, int width);

/* No cell is cut. After one that runs into the next or ends in a newline, the row goes on below. */
void text_table_write_row(const struct text_table *table, size_t row, int indent, struct text *out);

void text_table_free(struct text_table *table);
