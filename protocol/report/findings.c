/* Open scopes, gauges and losses, as plain text. causes.c has slow frames and situations. */
#include "protocol/report/findings.h"

#include <inttypes.h>
#include <math.h>

void findings_write_ns(const char *before, uint64_t ns, struct text *out)
{
    text_add(out, before);
    duration_write((double)ns / 1e6, out);
}

void findings_write_path(const struct summary *summary, uint32_t path, struct text *out)
{
    struct text whole = {0};
    summary_path_write(summary, path, &whole);
    text_add_printable(out, text_string(&whole));
    out->failed |= whole.failed;
    text_free(&whole);
}

void findings_write_gauge(const char *before, double value, struct text *out)
{
    text_add(out, before);
    if (isnan(value))
        text_add(out, "not a number");
    else
        significant_write(value, value == floor(value) ? 15 : 6, out);
}

static void write_stacks(const struct summary *summary, struct text *out)
{
    const char *heading = "\nOpen scopes\n";
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        bool stalled = summary_stack_stalled(summary, stack);
        if (!stack->scopes.count && !stalled)
            continue;
        text_addf(out, "%s  ", heading);
        heading = "";
        text_add_printable(out, summary->threads.items[stack->thread].name);
        text_addf(out, " %u%s", stack->tid, stalled ? ", stalled" : "");
        if (stalled && stack->frame_work_ns)
            findings_write_ns(", this frame's work so far ", stack->frame_work_ns, out);
        if (stack->depth > stack->scopes.count)
            text_addf(out, ", %zu of %u scopes", stack->scopes.count, stack->depth);
        text_add(out, stack->scopes.count ? "\n" : ", in no scope\n");
        ARRAY_FOR_EACH (scope, &stack->scopes) {
            text_add(out, "    ");
            findings_write_path(summary, scope->path, out);
            findings_write_ns(scope->idle ? " (idle)  " : "  ", scope->age_ns, out);
            text_add(out, "\n");
        }
    }
}

static void write_gauges(const struct summary *summary, struct text *out)
{
    text_add(out, summary->gauges.count ? "\nGauges\n" : "");
    ARRAY_FOR_EACH (gauge, &summary->gauges) {
        text_add(out, "  ");
        text_add_printable(out, gauge->name);
        findings_write_gauge("  ", gauge->value, out);
        if (gauge->min <= gauge->max &&
            (gauge->min != gauge->value || gauge->max != gauge->value)) {
            findings_write_gauge(" (min ", gauge->min, out);
            findings_write_gauge(", max ", gauge->max, out);
            text_add(out, ")");
        }
        text_add(out, "\n");
    }
}

static void write_losses(const struct summary *summary, struct text *out)
{
    const char *gap = "\n";
    if (summary_overflowed(summary)) {
        text_add(out, "\nNote: scopes past a limit are counted under " OVERFLOW_NAME ".\n");
        gap = "";
    }
    for (size_t kind = 0; kind < LOSS_COUNT; kind++) {
        if (!summary->losses[kind] || kind == LOSS_SWITCHES) /* the heading warns of those */
            continue;
        text_addf(out, "%sNote: %" PRIu64 " %s.\n", gap, summary->losses[kind],
                  loss_kinds[kind].meaning);
        gap = "";
    }
}

void findings_write(const struct summary *summary, struct text *out)
{
    write_stacks(summary, out);
    findings_write_slow_frames(summary, out);
    findings_write_situations(summary, out);
    write_gauges(summary, out);
    write_losses(summary, out);
}
