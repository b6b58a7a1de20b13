/* The tree of sampled functions, in samples.nodes. A node's number is 0 if there is no room for it.
 * The collector's lock must be held. */
#pragma once

#include "libprof/collect/samples.h"

/* Finds or adds the sample's chain of calls under a root, and returns its innermost node. */
uint32_t sample_tree_leaf(const struct sample *sample, struct sample_node node);

/* The same chain of calls, under another root. */
uint32_t sample_tree_copy_chain(uint32_t number, const struct sample_node *root);

/* Finds or adds a node just under a root; or NULL. */
struct sample_node *sample_tree_stand_in(struct sample_node root, const char *name);

void sample_node_add(struct sample_node *leaf, const struct sample *sample);

/* Leaves it only what the looks have found. */
void sample_node_drop_ticks(struct sample_node *node, enum span span);
