/* The table of columns, which drives drawing, sorting and every report. */
#pragma once

#include "protocol/figures.h"

enum column_id {
    COLUMN_NAME,
    COLUMN_COUNT,
    COLUMN_TOTAL,
    COLUMN_SELF,
    COLUMN_SHARE,
    COLUMN_ROOT_SHARE,
    COLUMN_SELF_SHARE,
    COLUMN_AVG,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_P50,
    COLUMN_P95,
    COLUMN_P99,
    COLUMN_FRAME,
    COLUMN_FRAME_SELF,
    COLUMN_FRAME_CALLS,
    COLUMN_SAVED,
    COLUMN_SPEEDUP,
    COLUMN_SPEEDUP_HIGH,
    COLUMN_HALF_CUT,
    COLUMN_HALF_CUT_HIGH,
    COLUMN_END,
};

enum unit {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_MS,
    UNIT_PERCENT,
    UNIT_FPS,
    UNIT_FACTOR,
};

struct column {
    const char *key;   /* in JSON and CSV: "total_ms" */
    const char *word;  /* for --sort: "total" */
    const char *title; /* above the column */
    enum unit unit;
    int width;           /* enough for the title and for any value */
    size_t offset;       /* in struct row_figures */
    enum column_id high; /* the other end of its range; COLUMN_NAME if it has none */
};

extern const struct column columns[COLUMN_END];

/* By key or word, in any letter case. COLUMN_END if there is none. */
enum column_id column_find(const char *name);

/* NaN for COLUMN_NAME. */
double column_value(enum column_id column, const struct row_figures *figures);

/* A cell in ASCII, without padding: "5.450", "32.7%", "154-212". Nothing for an absent figure. */
void column_write(enum column_id column, const struct row_figures *figures, struct text *out);

/* The natural order, as for qsort: names from A to Z, figures from the largest down to the absent
 * ones. Ties go by name. */
int column_compare(enum column_id column, enum span span, const struct row *a, const struct row *b);

/* Lists every row, depth first, with siblings in the column's natural order. */
typedef ARRAY(uint32_t) row_order;
bool column_sort_tree(const struct figures *figures, enum column_id column, enum span span,
                      row_order *order);

/* A value in at most UNIT_MAX_WIDTH characters, never cut: what is too large takes a suffix, as
 * in "12.3M", or "4521s" in a column of milliseconds. Nothing for NaN. */
enum {
    UNIT_MAX_WIDTH = 8
};
void unit_write(enum unit unit, double value, struct text *out);

/* A length of time for a sentence: "850 us", "88.7 ms", "3.1 s", "4m", "2h05m", "3d04h". */
void duration_write(double ms, struct text *out);
