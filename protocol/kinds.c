/* What each kind of request adds up to, over all the contexts in it. */
#include "protocol/kinds.h"

#include "protocol/figures.h"

#include <math.h>

static void add_context(struct request_kind *kind, const struct summary_context *context)
{
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
        const struct context_counters *in = &context->in[span];
        struct kind_sums *sums = &kind->in[span];
        sums->count += context->request ? in->calls.count : 0;
        sums->work_ns += context->idle ? 0 : in->self_ns;
        sums->suspended_ns += context->request ? in->suspended_ns : 0;
        sums->resumed_ns += in->suspended_self_ns;
    }
}

void request_kinds_find(struct request_kinds *kinds, const struct summary *summary)
{
    kinds->summary = summary;
    kinds->of_context.count = kinds->by_path.count = 0;
    if (requests_loop(summary) == NO_INDEX ||
        !array_resize(&kinds->by_path, summary->paths.count) ||
        !array_resize(&kinds->of_context, summary->contexts.count))
        return;
    for (size_t i = 0; i < kinds->of_context.count; i++) {
        const struct summary_context *context = &summary->contexts.items[i];
        uint32_t around =
            context->caller == NO_INDEX ? NO_INDEX : kinds->of_context.items[context->caller];
        uint32_t path = kinds->of_context.items[i] = context->request ? context->path : around;
        if (path != NO_INDEX)
            add_context(&kinds->by_path.items[path], context);
    }
}

void request_kinds_free(struct request_kinds *kinds)
{
    array_free(&kinds->of_context);
    array_free(&kinds->by_path);
}

/* What has resumed beyond the ended requests' time is that of open ones, as of a stream. */
double request_kinds_suspended_ns(const struct request_kinds *kinds, uint32_t context,
                                  enum span span)
{
    uint32_t path = context < kinds->of_context.count ? kinds->of_context.items[context] : NO_INDEX;
    const struct summary_context *own = &kinds->summary->contexts.items[context];
    if (path == NO_INDEX || !(own->in[span].suspended_self_ns > 0))
        return 0;
    const struct kind_sums *kind = &kinds->by_path.items[path].in[span];
    return own->in[span].suspended_self_ns * fmin(kind->suspended_ns / kind->resumed_ns, 1);
}

uint32_t request_kinds_most_suspended(const struct request_kinds *kinds, enum span span)
{
    uint32_t most = NO_INDEX;
    double most_ns = 0;
    for (uint32_t i = 0; i < kinds->of_context.count; i++) {
        double ns = request_kinds_suspended_ns(kinds, i, span);
        if (ns > most_ns && !kinds->summary->contexts.items[i].idle) {
            most = i;
            most_ns = ns;
        }
    }
    return most;
}
