/* Chooses the samples to believe. */
#include "libprof/collect/in_step.h"

#include "libprof/collect/looks.h"

#include <math.h>
#include <sys/param.h>

struct root {
    const struct root_looks *looks;
    bool withheld[SPAN_COUNT];
    double in_kernel;             /* as a part of its running time */
    double scale;                 /* of perf's samples in the whole run, which they came late to */
    uint64_t perf_ns[SPAN_COUNT]; /* once scaled */
    bool has_several_tops;
    uint32_t top; /* 1 + the index of its outermost function's node, if it has just one */
};

static struct root judge(const struct root_looks *looks)
{
    const struct under_perf *perf = &looks->under_perf;
    struct root root = {.looks = looks, .in_kernel = looks_part_in_kernel(looks)};
    root.withheld[SPAN_RUN] = looks_are_in_step(looks, SPAN_RUN);
    root.withheld[SPAN_RECENT] = root.withheld[SPAN_RUN] || looks_are_in_step(looks, SPAN_RECENT);
    double running_ns = (double)(looks->node.self.ns[SPAN_RUN] - perf->loading_ns);
    root.scale = fmax(1, running_ns * (1 - root.in_kernel) / fmax((double)perf->sampled_ns, 1));
    return root;
}

static struct entry *entry_now(struct entry *entry)
{
    while (entry && !entry->users && entry->successor)
        entry = entry->successor;
    return entry;
}

static void drop_running_time(struct sample_node *node, enum span span)
{
    node->self.ns[span] = sampled_time_in(&node->off_cpu, span);
    node->unframed_ns = MIN(node->unframed_ns, node->self.ns[SPAN_RUN]);
    node->frame_ns = MIN(node->frame_ns, node->self.ns[SPAN_RUN] - node->unframed_ns);
}

static uint64_t scaled(uint64_t ns, double scale)
{
    return (uint64_t)((double)ns * scale);
}

static void weigh(struct sample_node *node, struct root *root)
{
    for (enum span span = 0; span < SPAN_COUNT; span++)
        if (root->withheld[span] != node->by_perf)
            drop_running_time(node, span);
    if (!node->by_perf)
        return;
    node->self.ns[SPAN_RUN] = scaled(node->self.ns[SPAN_RUN], root->scale);
    node->unframed_ns = scaled(node->unframed_ns, root->scale);
    node->frame_ns = scaled(node->frame_ns, root->scale);
    for (enum span span = 0; span < SPAN_COUNT; span++)
        root->perf_ns[span] += sampled_time_in(&node->self, span);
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
    if (!root->withheld[SPAN_RUN])
        drop_running_time(&time, SPAN_RUN);
    struct sample_node *added = array_push(nodes);
    if (added)
        *added = time;
    return added;
}

static bool add_stand_ins(sample_nodes *nodes, const struct root *root)
{
    const struct under_perf *perf = &root->looks->under_perf;
    if (!perf->sampled_ns)
        return add_stand_in(nodes, root, IN_STEP_NAME, root->looks->node);
    struct sample_node loading = {.self.ns[SPAN_RUN] = perf->loading_ns,
                                  .unframed_ns = perf->loading_ns};
    struct sample_node kernel = {.self.window = aggregate.window};
    for (enum span span = 0; span < SPAN_COUNT; span++)
        kernel.self.ns[span] = scaled(root->perf_ns[span], root->in_kernel / (1 - root->in_kernel));
    return add_stand_in(nodes, root, IN_STEP_NAME, loading) &&
           add_stand_in(nodes, root, IN_KERNEL_NAME, kernel);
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
        struct root unknown = {0}, *root = index ? &roots.items[*index] : &unknown;
        weigh(node, root);
        note_top(root, nodes, i);
    }
    ARRAY_FOR_EACH (root, &roots)
        room = room && (!root->withheld[SPAN_RECENT] || add_stand_ins(nodes, root));
    array_free(&roots);
    return room;
}
