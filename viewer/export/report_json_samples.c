/* The parts of the JSON report that come from sampled call stacks. */
#include "viewer/export/report_json.h"

#include "protocol/report/stall.h"
#include "viewer/base/or_die.h"
#include "viewer/model/function_totals.h"

#include <math.h>

static void add_estimates(cJSON *object, const struct row *row)
{
    for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++)
        if (isfinite(column_value(column, &row->in[SPAN_RUN])))
            json_add_number(object, columns[column].key, column_value(column, &row->in[SPAN_RUN]));
}

void report_json_add_functions(cJSON *object, const struct figures *figures, const struct row *row,
                               const row_order *order)
{
    cJSON *list = json_add_array(object, "functions");
    cJSON *tree = json_add_array(object, "function_tree");
    ARRAY_FOR_EACH (index, order) {
        const struct row *function = &figures->rows.items[*index];
        cJSON *item = json_add_object(tree, NULL);
        json_add_string(item, "name", function->name);
        json_add_number(item, "depth", function->depth - row->depth - 1);
        add_estimates(item, function);
    }
    struct function_totals totals = function_totals_of_row(figures, row);
    ARRAY_FOR_EACH (total, &totals.list) {
        cJSON *item = json_add_object(list, NULL);
        json_add_string(item, "name", total->name);
        json_add_number(item, "percent", fmin(100 * total->total_ms / totals.self_ms, 100));
        json_add_number(item, "self_percent", 100 * total->self_ms / totals.self_ms);
        json_add_number(item, "total_ms", total->total_ms);
        json_add_number(item, "self_ms", total->self_ms);
    }
    function_totals_free(&totals);
}

void report_json_add_unscoped_thread(cJSON *item, const struct row *row)
{
    json_add_string(item, "thread", row->name);
    add_estimates(item, row);
}

void report_json_add_frame_functions(cJSON *item, const struct summary_slow_frame *frame)
{
    cJSON *list = json_add_array(item, "functions");
    struct function_totals totals = function_totals_of_frame(frame);
    ARRAY_FOR_EACH (total, &totals.list) {
        cJSON *function = json_add_object(list, NULL);
        json_add_string(function, "name", total->name);
        json_add_number(function, "ms", total->total_ms);
        json_add_number(function, "self_ms", total->self_ms);
    }
    function_totals_free(&totals);
}

static void add_stack(cJSON *item, const struct summary *summary, const struct summary_stack *stack)
{
    json_add_string(item, "thread", summary->threads.items[stack->thread].name);
    json_add_number(item, "tid", stack->tid);
    cJSON *functions = json_add_array(item, "functions");
    ARRAY_FOR_EACH (name, &stack->functions)
        json_add_string(functions, NULL, *name);
    json_add_string(item, "call", stack->call);
    json_add_string(item, "target", stack->target);
    json_add_number(item, "holder_tid", stack->holder_tid ? (double)stack->holder_tid : NAN);
    json_add_bool(item, "deadlock", stall_is_deadlock(summary, stack));
}

void report_json_add_stacks(cJSON *process, const struct summary *summary)
{
    json_add_bool(process, "sampling", summary->sampling);
    json_add_string(process, "sampling_fault", summary->sampling_fault);
    cJSON *stacks = json_add_array(process, "stacks");
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        if (!summary_stack_stalled(summary, stack))
            continue;
        cJSON *item = json_add_object(stacks, NULL);
        add_stack(item, summary, stack);
        const struct summary_stack *holder = stall_holder(summary, stack);
        if (holder)
            add_stack(json_add_object(item, "holder"), summary, holder);
        else
            json_add_string(item, "holder", NULL);
    }
}
