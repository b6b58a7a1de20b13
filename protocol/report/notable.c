/* Thins the trees of functions, which are deep and mostly trivial. */
#include "protocol/report/notable.h"

#include "protocol/rows.h"

#define NEARLY_ALL 0.97

enum {
    KEPT_CALLERS = 2
};

static double all_work_ms(const struct figures *figures)
{
    double ms = 0;
    ARRAY_FOR_EACH (row, &figures->rows)
        if (row->kind != ROW_FUNCTION && !row->idle)
            ms += row->kind == ROW_THREAD ? row->in[SPAN_RUN].total_ms : row->in[SPAN_RUN].self_ms;
    return ms;
}

/* The callee that has nearly all of its time, or NULL. */
static const struct row *main_callee(const struct figures *figures, const struct row *row)
{
    const struct row *rows = figures->rows.items;
    for (uint32_t child = row->first_child; child != NO_INDEX; child = rows[child].next_sibling)
        if (rows[child].in[SPAN_RUN].total_ms >= NEARLY_ALL * row->in[SPAN_RUN].total_ms)
            return &rows[child];
    return NULL;
}

/* The function in which a chain ends often says little, as "memcpy" does. So its nearest callers
 * stay. */
static bool only_passes_on(const struct figures *figures, const struct row *row)
{
    const struct row *end = row;
    int callers = 0;
    for (const struct row *next; (next = main_callee(figures, end)); end = next) {
        bool repeats = strcmp(next->name, end->name) == 0;
        callers += !repeats;
        if (callers > KEPT_CALLERS || (repeats && end == row))
            return true;
    }
    return callers && end->in[SPAN_RUN].self_ms < end->in[SPAN_RUN].total_ms / 2;
}

static bool is_notable(const struct figures *figures, const struct row *row, double least_ms)
{
    double ms = row->in[SPAN_RUN].total_ms;
    if (row->idle || !(ms > 0 && ms >= least_ms))
        return false;
    return row->kind == ROW_THREAD || !only_passes_on(figures, row);
}

bool notable_rows(const struct figures *figures, const row_order *order, double least_percent,
                  row_list *list)
{
    ARRAY(uint32_t) indexes = {0}; /* by row: in the list, of it or of the nearest row above it */
    bool fits = array_resize(&indexes, figures->rows.count) && array_resize(list, order->count);
    double least_ms = all_work_ms(figures) * least_percent / 100;
    list->count = 0;
    for (size_t i = 0; fits && i < order->count; i++) {
        const struct row *row = &figures->rows.items[order->items[i]];
        uint32_t above = row->kind == ROW_FUNCTION ? indexes.items[row->parent] : NO_INDEX;
        indexes.items[order->items[i]] = above;
        if (row_is_estimate(row) && !is_notable(figures, row, least_ms))
            continue;
        struct listed_row listed = {row,
                                    .depth = figures->request.tree == TREE_FLAT ? 0 : row->depth};
        for (int span = 0; above != NO_INDEX && span < SPAN_COUNT; span++) {
            double whole_ms = list->items[above].row->in[span].total_ms;
            listed.depth = list->items[above].depth + 1;
            listed.share_percent[span] =
                clamp(100 * ratio(row->in[span].total_ms, whole_ms), 0, 100);
        }
        indexes.items[order->items[i]] = (uint32_t)list->count;
        list->items[list->count++] = listed;
    }
    array_free(&indexes);
    return fits;
}

struct row_figures listed_row_figures(const struct listed_row *listed, enum span span)
{
    struct row_figures figures = listed->row->in[span];
    if (listed->row->kind == ROW_FUNCTION)
        figures.share_percent = listed->share_percent[span];
    return figures;
}
