/* What a thread has been sampled in outside every scope, while it marked no frames. */
#include "libprof/collect/unscoped_samples.h"

#include "libprof/collect/sample_tree.h"
#include "protocol/containers/keyed.h"

#include <sys/param.h>

struct unscoped_part {
    uint32_t node;
    struct sampled_time time;
};

void unscoped_samples_free(struct unscoped_samples *unscoped)
{
    array_free(&unscoped->parts);
    map_free(&unscoped->indexes);
}

void unscoped_samples_move(struct unscoped_samples *unscoped, struct group *loop)
{
    struct sample_node root = {.entry = aggregate_entry(loop, NULL, &unscoped_path, 0, NULL),
                               .group = loop};
    ARRAY_FOR_EACH (part, &unscoped->parts) {
        if (!part->node)
            continue;
        struct sample_node *from = sample_node_at(part->node); /* it may have lost ticks */
        uint64_t run_ns = MIN(part->time.ns[SPAN_RUN], from->self.ns[SPAN_RUN]);
        uint64_t recent_ns = MIN(sampled_time_in(&part->time, SPAN_RECENT),
                                 sampled_time_in(&from->self, SPAN_RECENT));
        sampled_time_add(&from->self, -run_ns, -recent_ns);
        from->unframed_ns = saturating_sub(from->unframed_ns, run_ns);
        uint32_t copy = root.entry ? sample_tree_copy_chain(part->node, &root) : 0;
        if (!copy)
            continue;
        sampled_time_add(&sample_node_at(copy)->self, run_ns, recent_ns);
        sample_node_at(copy)->unframed_ns += run_ns;
    }
    unscoped_samples_free(unscoped);
}

void unscoped_samples_add(struct unscoped_samples *unscoped, uint32_t node, uint64_t ns)
{
    struct unscoped_part *part = keyed_item(&unscoped->parts, &unscoped->indexes, node);
    if (!part)
        return;
    part->node = node;
    sampled_time_add(&part->time, ns, ns);
}
