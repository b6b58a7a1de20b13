/* One process as plain text, for prof_report and for profview report. */
#pragma once

#include "protocol/report/column.h"

/* What the figures do not say. Only `state` is needed. */
struct text_report {
    const char *state;
    enum column_id sort;
    int width;           /* the tree leaves out some columns to fit in it, unless it is 0 */
    bool unheard;        /* its summaries have stopped, with no last one */
    uint64_t unheard_ns; /* for how long; 0 if unknown */
    bool cut_short;      /* the run went on, past the part that is reported */

    /* By default it is the time of day in UTC: a time zone takes a lock in libc, which a forked
     * child of the profiled program may never get. */
    void (*write_time)(int64_t unix_ms, struct text *out);
};

/* The heading, the whole-run tree, then whichever exist of open scopes, slow frames, situations,
 * gauges and losses. Every name is made printable. Running out of memory sets out->failed. */
void table_write(const struct figures *figures, const struct text_report *report, struct text *out);

/* The column that stands in the place of this one in this process's tables, and its title. */
enum column_id table_column_shown(const struct figures *figures, enum column_id id);

/* False for one that this kind of program has no figures for. */
bool table_has_column(const struct figures *figures, enum column_id id);
const char *table_column_title(const struct figures *figures, enum column_id column);

/* Adds the threads that ran a row, printable, and its unit if that is not the headline's. */
void table_write_threads(const struct figures *figures, const struct row *row, struct text *out);
bool table_has_threads(const struct figures *figures);
