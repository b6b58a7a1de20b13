/* Sums the calls of each function, wherever they lie in a tree. */
#include "viewer/model/function_totals.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

/* Takes the tree depth first, with depth 0 at its top. */
static void add_call(struct function_totals *totals, const char *name, uint32_t depth,
                     double total_ms, double self_ms)
{
    while (totals->callers.count > depth)
        totals->list.items[totals->callers.items[--totals->callers.count]].open_calls--;
    struct function_total *total =
        or_die(keyed_item(&totals->list, &totals->indexes, hash_text(0, name)));
    total->name = name;
    total->total_ms += total->open_calls++ ? 0 : total_ms;
    total->self_ms += self_ms;
    totals->self_ms += self_ms;
    *or_die(array_push(&totals->callers)) = (uint32_t)(total - totals->list.items);
}

struct function_totals function_totals_of_frame(const struct summary_slow_frame *frame)
{
    struct function_totals totals = {0};
    ARRAY_FOR_EACH (function, &frame->detail.functions)
        add_call(&totals, frame->detail.names.items[function->name], function->depth,
                 (double)function->total_ns / 1e6, (double)function->self_ns / 1e6);
    return totals;
}

static uint32_t function_at_or_after(const struct figures *figures, uint32_t row)
{
    while (row != NO_INDEX && figures->rows.items[row].kind != ROW_FUNCTION)
        row = figures->rows.items[row].next_sibling;
    return row;
}

static struct function_totals sum_rows(const struct figures *figures, const struct row *top,
                                       bool in_frames)
{
    struct function_totals totals = {0};
    const struct row *rows = figures->rows.items;
    for (uint32_t next = function_at_or_after(figures, top->first_child); next != NO_INDEX;) {
        const struct row *row = &rows[next];
        const struct row_figures *in = &row->in[SPAN_RUN];
        struct row_cost cost = in_frames ? figures_row_cost(figures, row, top->loop, SPAN_RUN)
                                         : (struct row_cost){in->total_ms, .self_ms = in->self_ms};
        add_call(&totals, row->name, row->depth - top->depth - 1, cost.total_ms, cost.self_ms);
        for (next = row->first_child; next == NO_INDEX && row != top; row = &rows[row->parent])
            next = function_at_or_after(figures, row->next_sibling);
    }
    array_sort(&totals.list, function_total_compare);
    return totals;
}

struct function_totals function_totals_of_row(const struct figures *figures, const struct row *top)
{
    return sum_rows(figures, top, false);
}

struct function_totals function_totals_in_frames(const struct figures *figures,
                                                 const struct row *top)
{
    return sum_rows(figures, top, top->in[SPAN_RUN].frame_self_ms > 0);
}

int function_total_compare(const void *left, const void *right)
{
    const struct function_total *a = left, *b = right;
    if (a->self_ms != b->self_ms)
        return a->self_ms < b->self_ms ? 1 : -1;
    if (a->total_ms != b->total_ms)
        return a->total_ms < b->total_ms ? 1 : -1;
    return strcmp(a->name, b->name);
}

void function_totals_free(struct function_totals *totals)
{
    array_free(&totals->list);
    array_free(&totals->callers);
    map_free(&totals->indexes);
}
