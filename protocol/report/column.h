/* The columns of column_list.h, which drive drawing, sorting and every report. */
#pragma once

#include "protocol/figures.h"
#include "protocol/report/unit.h"

enum column_id {
    COLUMN_NAME,
#define COLUMN(id, ...) COLUMN_##id,
#include "protocol/column_list.h"
#undef COLUMN
    COLUMN_END,
};

enum {
    TEXT_ALWAYS = -1
};

struct column {
    const char *key;   /* in JSON and CSV: "total_ms" */
    size_t offset;     /* in struct row_figures */
    const char *word;  /* for --sort: "total" */
    const char *title; /* above the column */
    enum unit unit;
    int width; /* enough for the title and for any value */

    /* The rest may be 0. Of two ranks, the higher is dropped first on a narrow terminal. */
    enum column_id high;      /* the other end of its range */
    bool per_call;            /* it goes in the details page's table of calls */
    int text;                 /* its rank in the text report; with 0, it shows only to sort by */
    int place, rank;          /* on the screen, from the left; with place 0, it is not there */
    enum column_id frameless; /* what takes that place without frames; COLUMN_END for nothing */
    int frameless_rank;
};

extern const struct column columns[COLUMN_END];

/* By key or word, in any letter case. COLUMN_END if there is none. */
enum column_id column_find(const char *name);

/* NaN for COLUMN_NAME. */
double column_value(enum column_id column, const struct row_figures *figures);

/* A cell in ASCII, without padding: "5.45ms", "32.7%", "154-212". Nothing for an absent figure. */
void column_write(enum column_id column, const struct row_figures *figures, struct text *out);

/* The natural order, as for qsort: names from A to Z, figures from the largest down to the absent
 * ones. Ties go by name, but estimates last and by time. Half-cut and speed-up go by their best
 * estimates, loop by loop, with the headline loop's rows first. */
int column_compare(enum column_id column, enum span span, const struct row *a, const struct row *b);

typedef ARRAY(uint32_t) row_order;

/* Lists every row, depth first, with siblings in the column's natural order for the whole run. In
 * TREE_FLAT, all rows but functions are siblings. False when memory runs out. */
bool column_sort_rows(const struct figures *figures, enum column_id column, row_order *order);

/* The same for the text and HTML tables: by their share, idle siblings go last. */
bool column_sort_for_table(const struct figures *figures, enum column_id column, row_order *order);
