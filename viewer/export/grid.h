/* Rows under named columns, which come out as an aligned table or as an array of JSON objects. */
#pragma once

#include "protocol/report/column.h"
#include "viewer/export/json.h"

enum grid_kind {
    GRID_TEXT,
    GRID_FIGURE,   /* in the column's unit */
    GRID_SIGNED,   /* the same, with a plus where there is no minus */
    GRID_DURATION, /* in milliseconds */
    GRID_TIME,     /* Unix time in milliseconds */
    GRID_MINUTE,   /* the same, but the table leaves out its seconds */
    GRID_FLAG,
    GRID_HEADING, /* text on a line of its own, above the rows that share it */
};

struct grid_column {
    const char *key;   /* NULL to leave it out of JSON */
    const char *title; /* NULL to leave it out of the table */
    enum grid_kind kind;
    enum unit unit;
    bool spare; /* left out on a narrow terminal */
};

/* What is absent is NULL, or NaN. */
struct grid_cell {
    const char *text;
    double number;
};

#define TEXT_CELL(value) ((struct grid_cell){.text = (value)})
#define NUMBER_CELL(value) ((struct grid_cell){.number = (double)(value)})

struct grid {
    const struct grid_column *columns;
    size_t column_count;
    ARRAY(struct grid_cell) cells; /* row by row */
};

#define GRID_OF(fixed_columns) ((struct grid){fixed_columns, COUNT_OF(fixed_columns), {0}})

static inline size_t grid_row_count(const struct grid *grid)
{
    return grid->column_count ? grid->cells.count / grid->column_count : 0;
}

/* Takes one cell for each column, and copies their text. */
void grid_add_row(struct grid *grid, const struct grid_cell *cells);
void grid_free(struct grid *grid);

/* Leaves out the columns that are empty in every row. Users' text is made printable, and never
 * cut: what is too wide for its column ends the line, and the row goes on below. */
void grid_print(const struct grid *grid, FILE *out);

/* Adds an array with an object for each row. */
void grid_add_json(const struct grid *grid, cJSON *parent, const char *key);

/* Adds one row's cells to an object. */
void grid_add_row_json(const struct grid *grid, size_t row, cJSON *object);
