/* Sums the calls of each function, wherever they lie in a tree. */
#include "viewer/model/function_totals.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

void function_totals_add(struct function_totals *totals, const char *name, uint32_t depth,
                         double total_ms, double self_ms)
{
    while (totals->callers.count > depth)
        totals->list.items[totals->callers.items[--totals->callers.count]].open_calls--;
    struct function_total *total =
        or_die(keyed_item(&totals->list, &totals->places, hash_text(0, name)));
    total->name = name;
    total->total_ms += total->open_calls++ ? 0 : total_ms;
    total->self_ms += self_ms;
    *or_die(array_push(&totals->callers)) = (uint32_t)(total - totals->list.items);
}

struct function_totals function_totals_of_frame(const struct summary_slow_frame *frame)
{
    struct function_totals totals = {0};
    ARRAY_FOR_EACH (function, &frame->detail.functions)
        function_totals_add(&totals, frame->detail.names.items[function->name], function->depth,
                            (double)function->total_ns / 1e6, (double)function->self_ns / 1e6);
    return totals;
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
    map_free(&totals->places);
}
