/* The columns of the scopes table: which there are, and what each shows for a row. */
#pragma once

#include "viewer/tui/state.h"

/* A column's key is its enum column_id, or one of these that only the screen has. */
enum {
    SCOPE_COLUMN_CHANGE = COLUMN_END,
    SCOPE_COLUMN_BAR,
    SCOPE_COLUMN_OTHER_SHARE, /* the whole run beside the latest window, or the reverse */
    SCOPE_COLUMN_OTHER_AVG,
    SCOPE_COLUMN_THREADS,
    SCOPE_COLUMN_TREND,
    SCOPE_COLUMN_END,
};

/* Lists the columns that apply, and changes the sort if its column is not among them. */
void scope_columns_list(const struct ui *ui, struct list *list);

/* Sets the name's width and each column's rank for a screen of this width. */
void scope_columns_fit(const struct ui *ui, struct list *list, int width, int longest_name);

/* The figure and span behind a column. */
struct outline_order scope_columns_order(const struct ui *ui, int key);

bool scope_columns_are_per_call(const struct ui *ui);

/* A share that samples or other threads go into is marked as an estimate. */
struct label scope_column_label(const struct row *row, enum column_id column, enum span span);

/* Any column but the name. */
void scope_column_paint(const struct ui *ui, const struct table_column *column,
                        const struct row *row, enum style style, struct canvas *canvas);

/* The title, with its unit, of a column of rows that are measured against `loop`. */
struct label scope_column_title(const struct view_state *view, uint32_t loop,
                                enum column_id column);

/* The groups of threads that ran a row in the shown span, or else in the whole run. */
struct label row_threads_label(const struct view_state *view, const struct row *row);
