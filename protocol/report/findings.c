/* Gauges and losses, as plain text. stacks.c and causes.c have the other findings. */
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

void findings_write_time(const struct summary *summary, const struct text_report *report,
                         uint64_t uptime_ns, struct text *out)
{
    int64_t unix_ms = summary_unix_ms(summary, uptime_ns);
    unsigned second = (unsigned)((uint64_t)unix_ms / 1000 % 86400);
    if (report->write_time)
        report->write_time(unix_ms, out);
    else
        text_addf(out, "%02u:%02u:%02u UTC", second / 3600, second / 60 % 60, second % 60);
}

void findings_write_gauges(const struct summary *summary, struct text *out)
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

void findings_write_losses(const struct summary *summary, struct text *out)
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

void findings_write(const struct summary *summary, const struct text_report *report,
                    struct text *out)
{
    findings_write_stacks(summary, report, false, out);
    findings_write_slow_frames(summary, report, out);
    findings_write_situations(summary, out);
    findings_write_gauges(summary, out);
    findings_write_losses(summary, out);
}
