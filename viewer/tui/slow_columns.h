/* The columns of the slow frames' list: which there are, and what each shows for a frame. */
#pragma once

#include "viewer/model/live/worst_frame.h"
#include "viewer/tui/state.h"

enum slow_column {
    SLOW_TIME,
    SLOW_AGO,
    SLOW_TOOK,
    SLOW_MARK,
    SLOW_USUAL,
    SLOW_LENGTH,
    SLOW_PROCESS,
    SLOW_HOST,
    SLOW_REQUEST,
    SLOW_CAUSE,
    SLOW_WHY,
    SLOW_TAGS,
    SLOW_NOTE,
    SLOW_LOOP,
};

/* What the cells are made from. */
struct slow_columns {
    const struct ui *ui;
    struct worst_frame worst, most_work; /* the header's figures, of one process */
};

struct slow_columns slow_columns_of(const struct ui *ui);

/* Lists the columns that the list's items have something for. */
void slow_columns_list(const struct slow_columns *table, struct list *list);

/* Whether the list's filter matches a frame's words, its notes or its functions. */
bool slow_columns_match(struct list *list, const struct slow_columns *table,
                        const struct listed_frame *listed);

list_painter slow_columns_paint;
