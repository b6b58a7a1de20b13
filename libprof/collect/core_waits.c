/* The kernel counts a thread's waits for a core, but not by scope, and a look gives them to the
 * scope that it finds waiting. On a crowded machine the sampler waits too: it misses the wait after
 * a sleep, and then takes the core from the thread at its work. That scope's functions would have
 * to share its time with waits that were never in it. */
#include "libprof/collect/core_waits.h"

#include "protocol/containers/keyed.h"

#include <math.h>

struct scope_samples {
    double waiting_ns[SPAN_COUNT], other_ns[SPAN_COUNT];
};

static double measured_while_sampled_ns(const struct entry *entry, enum span span)
{
    if (span == SPAN_RUN)
        return entry->in[span].self_ns - entry->unsampled_self_ns;
    return entry->window == aggregate.window ? entry->in[span].self_ns : 0;
}

static void limit(struct sample_node *node, const struct scope_samples *all)
{
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        double room_ns =
            fmax(measured_while_sampled_ns(node->entry, span) - all->other_ns[span], 0);
        if (room_ns >= all->waiting_ns[span])
            continue;
        double part = room_ns / all->waiting_ns[span];
        node->self.ns[span] = (uint64_t)((double)node->self.ns[span] * part);
        if (span == SPAN_RUN) {
            node->unframed_ns = (uint64_t)((double)node->unframed_ns * part);
            node->frame_ns = (uint64_t)((double)node->frame_ns * part);
        }
    }
}

bool core_waits_limit(sample_nodes *nodes)
{
    ARRAY(struct scope_samples) scopes = {0};
    struct map indexes = {0};
    bool room = true;
    ARRAY_FOR_EACH (node, nodes) {
        struct scope_samples *all =
            node->entry ? keyed_item(&scopes, &indexes, node->entry->index) : NULL;
        room &= all || !node->entry;
        for (enum span span = 0; all && span < SPAN_COUNT; span++)
            (sample_node_waits_for_core(node) ? all->waiting_ns : all->other_ns)[span] +=
                (double)sampled_time_in(&node->self, span);
    }
    ARRAY_FOR_EACH (node, nodes)
        if (room && scopes.items && node->entry && sample_node_waits_for_core(node))
            limit(node, &scopes.items[*map_find(&indexes, node->entry->index)]);
    array_free(&scopes);
    map_free(&indexes);
    return room;
}
