/* What has slowed a loop, and where requests wait, in words. */
#include "protocol/report/slowdown.h"

#include "protocol/report/findings.h"

#include <inttypes.h>

static void write_waiting(const struct summary *summary, uint32_t path,
                          struct waiting_requests waiting, struct text *out)
{
    text_addf(out, "%" PRIu64 " request%s suspended in ", waiting.count,
              text_plural((double)waiting.count));
    findings_write_path(summary, path, out);
    findings_write_ns(" for ", waiting.mean_age_ns, out);
}

void waiting_write(const struct summary *summary, const struct summary_context *context,
                   struct text *out)
{
    write_waiting(summary, context->path, context->waiting, out);
    text_add(out, context->idle ? " (idle)" : "");
}

void slowdown_write(const struct summary *summary, uint32_t thread, struct text *out)
{
    struct slowdown slowdown = loop_slowdown(summary, thread);
    uint64_t ns = (uint64_t)slowdown.ns;
    if (slowdown.kind == SLOWED_STUCK) {
        write_waiting(summary, slowdown.path, (struct waiting_requests){slowdown.count, ns}, out);
    } else if (slowdown.kind == SLOWED_KIND || slowdown.kind == SLOWED_SUSPENDED) {
        findings_write_path(summary, slowdown.path, out);
        findings_write_ns(slowdown.kind == SLOWED_KIND ? " works for " : " is suspended for ", ns,
                          out);
    } else if (slowdown.kind) {
        text_add_printable(out, summary->threads.items[thread].name);
        findings_write_ns(" ", ns, out);
        text_add(out, " a frame");
    }
}

void slowdown_write_usual(const struct summary *summary, uint32_t thread, struct text *out)
{
    struct slowdown slowdown = loop_slowdown(summary, thread);
    if (slowdown.kind)
        findings_write_ns(slowdown.kind == SLOWED_PAST_PACE ? ", where its pace was "
                                                            : ", where the run's mean is ",
                          (uint64_t)slowdown.usual_ns, out);
}
