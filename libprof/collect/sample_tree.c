/* The tree of sampled functions. */
#include "libprof/collect/sample_tree.h"

#include <sys/param.h>

enum {
    MOST_NODES = 32768,
    MOST_OTHER_NODES = 8192, /* more, for what those leave out */
};

/* Returns 1 + its index, or 0 if there is no room. */
static uint32_t find_node(struct sample_node node, size_t room)
{
    uint64_t key =
        hash_number(hash_number(sample_root_key(&node), node.caller), node.function->index);
    const uint64_t *known = map_find(&samples.node_numbers, key);
    if (known)
        return (uint32_t)*known;
    if (samples.nodes.count >= room || !array_push(&samples.nodes))
        return 0;
    samples.nodes.items[samples.nodes.count - 1] = node;
    return map_put(&samples.node_numbers, key, samples.nodes.count) ? (uint32_t)samples.nodes.count
                                                                    : 0;
}

uint32_t sample_tree_leaf(const struct sample *sample, struct sample_node node)
{
    for (size_t i = sample->in_scope; i--;) {
        node.function = sample->functions[i];
        uint32_t found = find_node(node, MOST_NODES);
        if (!found) {
            node.function = samples_name(OTHER_NAME);
            found = find_node(node, MOST_NODES + MOST_OTHER_NODES / 2);
            node.caller = 0;
            return found ? found : find_node(node, MOST_NODES + MOST_OTHER_NODES);
        }
        node.caller = found;
    }
    return node.caller;
}

uint32_t sample_tree_copy_chain(uint32_t number, const struct sample_node *root)
{
    struct sample_node copy = *root;
    uint32_t caller = sample_node_at(number)->caller;
    copy.function = sample_node_at(number)->function;
    copy.caller = caller ? sample_tree_copy_chain(caller, root) : 0;
    return caller && !copy.caller ? 0 : find_node(copy, MOST_NODES);
}

void sample_node_add(struct sample_node *leaf, const struct sample *sample)
{
    sampled_time_add(&leaf->self, sample->weight_ns, sample->weight_ns);
    if (sample->state != SAMPLE_RUNNING || sample->is_stand_in)
        sampled_time_add(&leaf->looked, sample->weight_ns, sample->weight_ns);
    if (sample->scope.unframed) {
        leaf->unframed_ns += sample->weight_ns;
        return;
    }
    if (leaf->frame_start != sample->scope.frame_start)
        leaf->frame_ns = 0;
    leaf->frame_start = sample->scope.frame_start;
    leaf->frame_ns += sample->weight_ns;
}

void sample_node_drop_ticks(struct sample_node *node, enum span span)
{
    node->self.ns[span] =
        MIN(sampled_time_in(&node->self, span), sampled_time_in(&node->looked, span));
    node->unframed_ns = MIN(node->unframed_ns, node->self.ns[SPAN_RUN]);
    node->frame_ns = MIN(node->frame_ns, node->self.ns[SPAN_RUN] - node->unframed_ns);
}

struct sample_node *sample_tree_stand_in(struct sample_node root, const char *name)
{
    root.function = samples_name(name);
    uint32_t found = find_node(root, MOST_NODES + MOST_OTHER_NODES);
    return found ? sample_node_at(found) : NULL;
}
