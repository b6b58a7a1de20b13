/* The fields of the scopes table: which there are, and what each shows for a row. */
#pragma once

#include "viewer/tui/state.h"

/* From left to right. */
enum scope_field {
    SCOPE_FIELD_NAME,
    SCOPE_FIELD_FRAME,
    SCOPE_FIELD_CHANGE,
    SCOPE_FIELD_SELF,
    SCOPE_FIELD_SHARE,
    SCOPE_FIELD_BAR,
    SCOPE_FIELD_OTHER_SHARE,
    SCOPE_FIELD_CALLS,
    SCOPE_FIELD_COUNT,
    SCOPE_FIELD_TOTAL,
    SCOPE_FIELD_AVG,
    SCOPE_FIELD_OTHER_AVG,
    SCOPE_FIELD_MIN,
    SCOPE_FIELD_P50,
    SCOPE_FIELD_P95,
    SCOPE_FIELD_P99,
    SCOPE_FIELD_MAX,
    SCOPE_FIELD_HALF_CUT,
    SCOPE_FIELD_SAVED,
    SCOPE_FIELD_TREND,
    SCOPE_FIELD_END,
};

/* Lists the fields that apply, and lets go of a sort by one that does not. */
void scope_columns_list(const struct ui *ui, struct list *list);

/* Settles what the name may take, and what gives way, on a screen of this width. */
void scope_columns_fit(const struct ui *ui, struct list *list, int width, int longest_name);

/* The column and span behind a field. */
struct outline_order scope_columns_order(const struct ui *ui, enum scope_field field);

/* Any field but the name. */
void scope_field_paint(const struct ui *ui, const struct list_column *field, const struct row *row,
                       enum style style, struct canvas *canvas);

/* A column's title, with its unit. */
struct label scope_column_title(enum column_id column, double speedup);
