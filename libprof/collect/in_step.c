/* Chooses what counts for work that keeps step with the tick. */
#include "libprof/collect/in_step.h"

#include "libprof/collect/sample_tree.h"

/* The ticks so far stay if they were sound, as those of a long loading are. */
static void let_perf_take_over(struct root_looks *looks)
{
    looks->under_perf.has_taken_over = true;
    if (!looks_are_in_step(looks, SPAN_RUN))
        return;
    ARRAY_FOR_EACH (node, &samples.nodes)
        for (enum span span = 0; span < SPAN_COUNT; span++)
            if (sample_root_key(node) == sample_root_key(&looks->node))
                sample_node_drop_ticks(node, span);
    struct sample_node root = {.entry = looks->node.entry, .group = looks->node.group};
    struct sample_node *before = sample_tree_stand_in(root, BEFORE_PERF_NAME);
    if (!before)
        return;
    sampled_time_add(&before->self, looks->node.self.ns[SPAN_RUN], 0);
    before->unframed_ns = looks->node.unframed_ns;
}

bool in_step_goes_by_perf(struct root_looks *looks, const struct sample *sample)
{
    bool by_perf = sample->has_perf_timer && looks_want_perf(looks);
    if (by_perf && !looks->under_perf.has_taken_over)
        let_perf_take_over(looks);
    return by_perf;
}

/* Once perf has taken over, a tick in step is of a thread that lacks perf's timer, or is spare. */
void in_step_add_tick(uint32_t leaf, struct root_looks *looks, const struct sample *sample)
{
    if (looks && in_step_goes_by_perf(looks, sample))
        return;
    struct sample_node *node = sample_node_at(leaf);
    if (looks && looks->under_perf.has_taken_over && looks_want_perf(looks))
        node = sample_tree_stand_in(
            (struct sample_node){.entry = node->entry, .group = node->group}, IN_STEP_NAME);
    if (node)
        sample_node_add(node, sample);
}

struct root {
    const struct root_looks *looks;
    bool withheld[SPAN_COUNT];
    bool has_several_tops;
    uint32_t top; /* 1 + the index of its outermost function's node, if it has just one */
};

static struct root judge(const struct root_looks *looks)
{
    struct root root = {.looks = looks};
    if (looks->under_perf.has_taken_over)
        return root;
    root.withheld[SPAN_RUN] = looks_are_in_step(looks, SPAN_RUN);
    root.withheld[SPAN_RECENT] = root.withheld[SPAN_RUN] || looks_are_in_step(looks, SPAN_RECENT);
    return root;
}

static struct entry *entry_now(struct entry *entry)
{
    while (entry && !entry->users && entry->successor)
        entry = entry->successor;
    return entry;
}

static void note_top(struct root *root, const sample_nodes *nodes, uint32_t index)
{
    const struct sample_node *node = &nodes->items[index];
    if (node->caller || *node->function->text == '(')
        return;
    root->has_several_tops |= root->top && nodes->items[root->top - 1].function != node->function;
    root->top = root->has_several_tops ? 0 : index + 1;
}

/* Only the function that holds the scope is sure to have had that time: one that is in every
 * sample may yet be the only one that the ticks fall in. */
static bool add_stand_in(sample_nodes *nodes, const struct root *root, const char *name,
                         struct sample_node time)
{
    time.entry = entry_now(root->looks->node.entry);
    time.group = root->looks->node.group;
    time.function = samples_name(name);
    time.caller = root->top;
    struct sample_node *added = array_push(nodes);
    if (added)
        *added = time;
    return added;
}

static bool add_stand_ins(sample_nodes *nodes, const struct root *root)
{
    struct sample_node time = root->looks->node;
    if (root->withheld[SPAN_RECENT]) {
        if (!root->withheld[SPAN_RUN])
            sample_node_drop_ticks(&time, SPAN_RUN);
        return add_stand_in(nodes, root, IN_STEP_NAME, time);
    }
    time = (struct sample_node){.self = root->looks->under_perf.counted};
    double part = time.self.ns[SPAN_RUN] ? looks_part_in_kernel(root->looks) : 0;
    for (enum span span = 0; span < SPAN_COUNT; span++)
        time.self.ns[span] = (uint64_t)((double)time.self.ns[span] * part / (1 - part));
    return part == 0 || add_stand_in(nodes, root, IN_KERNEL_NAME, time);
}

bool in_step_choose_nodes(sample_nodes *nodes)
{
    const struct looks *looks = &samples.looks;
    ARRAY(struct root) roots = {0};
    bool room =
        array_resize(nodes, samples.nodes.count) && array_resize(&roots, looks->roots.count);
    for (size_t i = 0; i < roots.count; i++)
        roots.items[i] = judge(&looks->roots.items[i]);
    for (uint32_t i = 0; room && i < nodes->count; i++) {
        struct sample_node *node = &nodes->items[i];
        *node = samples.nodes.items[i];
        node->entry = entry_now(node->entry);
        const uint64_t *index = map_find(&looks->root_indexes, sample_root_key(node));
        if (!index)
            continue;
        for (enum span span = 0; span < SPAN_COUNT; span++)
            if (roots.items[*index].withheld[span])
                sample_node_drop_ticks(node, span);
        note_top(&roots.items[*index], nodes, i);
    }
    ARRAY_FOR_EACH (root, &roots)
        room = room && add_stand_ins(nodes, root);
    array_free(&roots);
    return room;
}
