/* Where each thread is, as plain text: its open scopes and, if it is stuck, why. */
#include "protocol/report/findings.h"

#include "protocol/report/slowdown.h"
#include "protocol/report/stall.h"

enum {
    SHOWN_FUNCTIONS = 16
};

static void write_title(const struct summary *summary, const struct text_report *report,
                        struct text *out)
{
    if (!report->unheard) {
        text_add(out, summary->last ? "\nOpen scopes at exit\n" : "\nOpen scopes\n");
        return;
    }
    text_add(out, "\nOpen scopes in its last summary, of ");
    findings_write_time(summary, report, summary->uptime_ns, out);
    if (report->unheard_ns)
        findings_write_ns(", ", report->unheard_ns, out);
    text_add(out, report->unheard_ns ? " ago" : "");
    text_add(out, "\n");
    if (!summary_is_child(summary))
        text_add(out, "  It ran on after that, so a crash need not have been here.\n");
}

static void write_functions(const struct summary_stack *stack, struct text *out)
{
    for (size_t i = 0; i < stack->functions.count && i < SHOWN_FUNCTIONS; i++) {
        text_add(out, i ? "      from " : "      in ");
        text_add_printable(out, stack->functions.items[i]);
        text_add(out, "\n");
    }
    if (stack->functions.count > SHOWN_FUNCTIONS)
        text_addf(out, "      and %zu more\n", stack->functions.count - SHOWN_FUNCTIONS);
}

static void write_stack(const struct summary *summary, const struct summary_stack *stack,
                        struct text *out)
{
    bool stalled = summary_stack_stalled(summary, stack);
    text_add(out, "  ");
    text_add_printable(out, summary->threads.items[stack->thread].name);
    if (stack->tid)
        text_addf(out, " %u", stack->tid);
    text_addf(out, "%s%s", stack->tid ? "" : " " SUSPENDED_FIBER_NAME, stalled ? ", stalled" : "");
    if (stalled && stack->frame_work_ns)
        findings_write_ns(", this frame's work so far ", stack->frame_work_ns, out);
    if (stack->functions.count && stall_is_holder(summary, stack) &&
        !stall_is_deadlock(summary, stack))
        text_add(out, ", holds a mutex that is waited for");
    if (stack->depth > stack->scopes.count)
        text_addf(out, ", %zu of %u scopes", stack->scopes.count, stack->depth);
    text_add(out, stack->scopes.count ? "\n" : ", in no scope\n");
    ARRAY_FOR_EACH (scope, &stack->scopes) {
        text_add(out, "    ");
        findings_write_path(summary, scope->path, out);
        findings_write_ns(scope->idle ? " (idle)  " : "  ", scope->age_ns, out);
        text_add(out, "\n");
    }
    if (stack->call || stack->holder_tid) {
        text_add(out, "    ");
        stall_wait_write(summary, stack, out);
        text_add(out, "\n");
    }
    write_functions(stack, out);
}

static bool is_stuck(const struct summary *summary, const struct summary_stack *stack)
{
    return stack->functions.count || summary_stack_stalled(summary, stack);
}

/* Those that are stalled, or hold them up, come first. */
void findings_write_stacks(const struct summary *summary, const struct text_report *report,
                           bool only_stuck, struct text *out)
{
    size_t start = text_length(out);
    write_title(summary, report, out);
    size_t after_title = text_length(out);
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (is_stuck(summary, stack))
            write_stack(summary, stack, out);
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (!only_stuck && !is_stuck(summary, stack) && stack->scopes.count)
            write_stack(summary, stack, out);
    ARRAY_FOR_EACH (context, &summary->contexts) {
        if (only_stuck || !context->waiting.count)
            continue;
        text_add(out, "  ");
        waiting_write(summary, context, out);
        text_add(out, "\n");
    }
    if (text_length(out) == after_title)
        text_truncate(out, start);
}
