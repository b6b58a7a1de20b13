/* Copies into a summary the heaviest sampled functions, and the stacks of stalled threads. */
#include "libprof/collect/builder.h"
#include "libprof/collect/core_waits.h"
#include "libprof/collect/group.h"
#include "libprof/collect/in_step.h"
#include "protocol/containers/utf8.h"

#include <sys/param.h>

enum {
    MOST_OF_STACK = 32
};

static const size_t most_nodes[SPAN_COUNT] = {[SPAN_RUN] = 600, [SPAN_RECENT] = 300};

struct node_state {
    uint64_t total_ns[SPAN_COUNT];
    uint32_t sample; /* 1 + the summary's that has its time, or 0 */
    bool kept;
};

struct samples_part {
    struct builder *builder;
    sample_nodes nodes;              /* less what is withheld */
    ARRAY(struct node_state) states; /* by node */
    struct map functions, chains;    /* their indexes in the summary */
};

/* The least total that is kept, as fine as a histogram's buckets. A caller's is at least its
 * callee's. */
static unsigned least_bucket(const struct samples_part *part, enum span span)
{
    struct histogram *totals = &part->builder->histogram;
    histogram_clear(totals);
    ARRAY_FOR_EACH (state, &part->states)
        histogram_add(totals, histogram_bucket(state->total_ns[span]), 1);
    unsigned bucket = totals->end;
    for (size_t count = 0; bucket > 1 && (count += totals->counts[bucket - 1]) <= most_nodes[span];)
        bucket--;
    return MAX(bucket, 1);
}

static uint32_t add_sample(struct samples_part *part, struct summary_sample sample,
                           const struct symbol *function)
{
    struct builder *builder = part->builder;
    struct summary *summary = builder->summary;
    if (!map_find(&part->functions, function->index)) {
        builder->failed |= !map_put(&part->functions, function->index, summary->functions.count);
        const char **name = builder_push(builder, &summary->functions);
        if (name)
            *name = function->text;
    }
    if (builder->failed || !builder_push(builder, &summary->samples))
        return 0;
    sample.function = (uint32_t)*map_find(&part->functions, function->index);
    summary->samples.items[summary->samples.count - 1] = sample;
    return (uint32_t)summary->samples.count;
}

/* One that is not kept is part of its caller's "(other)". Where entries have been merged,
 * so are their chains. */
static uint32_t add_node(struct samples_part *part, const struct sample_node *node, bool kept)
{
    struct builder *builder = part->builder;
    const struct node_state *caller = node->caller ? &part->states.items[node->caller - 1] : NULL;
    if (caller && (!caller->kept || !caller->sample))
        return caller->sample;
    const struct entry *entry = node->entry;
    if (entry && !entry->users)
        return 0;
    struct summary_sample sample = {
        .caller = caller ? caller->sample : 0,
        .context = entry ? builder->context_numbers.items[entry->index] + 1 : 0,
        .thread =
            entry ? builder_thread(builder, entry->group) : builder_group(builder, node->group),
    };
    const struct symbol *function = kept ? node->function : samples_name(OTHER_NAME);
    uint64_t key = hash_number(hash_number(sample.caller, sample.context), sample.thread);
    key = hash_number(key, function->index);
    if (!map_find(&part->chains, key))
        builder->failed |= !map_put(&part->chains, key, add_sample(part, sample, function));
    return builder->failed ? 0 : (uint32_t)*map_find(&part->chains, key);
}

/* All that a thread did before its own first mark is in no frame, whatever other loops ran. Nor
 * does the open frame count yet, which in a stall may have most of the samples. */
static void add_time(const struct summary *summary, const struct sample_node *node,
                     struct summary_sample *sample)
{
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        sample->self_ns[span] += sampled_time_in(&node->self, span);
    bool before_own_mark =
        node->group->kind == GROUP_WORKERS && summary->threads.items[sample->thread].marks_frames;
    bool in_open_frame =
        node->group->kind == GROUP_LOOP && node->frame_start >= node->group->last_end;
    if (aggregate.last_mark)
        sample->unframed_ns += before_own_mark
                                   ? node->self.ns[SPAN_RUN]
                                   : node->unframed_ns + (in_open_frame ? node->frame_ns : 0);
}

static void sum_totals(struct samples_part *part)
{
    for (size_t i = part->states.count; i--;) {
        const struct sample_node *node = &part->nodes.items[i];
        uint64_t *total_ns = part->states.items[i].total_ns;
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++) {
            total_ns[span] += sampled_time_in(&node->self, span);
            if (node->caller)
                part->states.items[node->caller - 1].total_ns[span] += total_ns[span];
        }
    }
}

static void add_nodes(struct builder *builder)
{
    struct samples_part part = {.builder = builder};
    builder->failed |= !in_step_choose_nodes(&part.nodes) || !core_waits_limit(&part.nodes) ||
                       !array_resize(&part.states, part.nodes.count);
    if (!builder->failed)
        sum_totals(&part);
    unsigned least[] = {least_bucket(&part, SPAN_RUN), least_bucket(&part, SPAN_RECENT)};
    for (size_t i = 0; i < part.states.count && !builder->failed; i++) {
        const struct sample_node *node = &part.nodes.items[i];
        struct node_state *state = &part.states.items[i];
        if (!state->total_ns[SPAN_RUN] && !state->total_ns[SPAN_RECENT])
            continue; /* its time is withheld, or has moved to a loop */
        for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
            state->kept |= histogram_bucket(state->total_ns[span]) >= least[span];
        state->sample = add_node(&part, node, state->kept);
        if (state->sample)
            add_time(builder->summary, node, &builder->summary->samples.items[state->sample - 1]);
    }
    array_free(&part.nodes);
    array_free(&part.states);
    map_free(&part.functions);
    map_free(&part.chains);
}

/* It adds one for a thread that has no scopes. */
static struct summary_stack *stack_of(struct builder *builder, const struct sample *sample)
{
    ARRAY_FOR_EACH (stack, &builder->summary->stacks)
        if (stack->tid == sample->tid)
            return stack;
    const struct group *group = group_for_name(sample->thread_name);
    uint32_t thread = group ? builder_group(builder, group) : 0;
    struct summary_stack *stack = group ? builder_push(builder, &builder->summary->stacks) : NULL;
    uint64_t quiet_ns =
        sample->state == SAMPLE_BLOCKED ? clock_monotonic_ns() - sample->blocked_since_ns : 0;
    if (stack)
        *stack = (struct summary_stack){.thread = thread, .tid = sample->tid, .quiet_ns = quiet_ns};
    return stack;
}

/* And then that of the holder of its mutex, and so on. */
static void add_functions(struct builder *builder, uint32_t tid)
{
    for (const struct sample *sample; (sample = samples_latest(tid));) {
        struct summary_stack *stack = stack_of(builder, sample);
        if (!stack || stack->functions.count)
            return;
        builder->failed |= !array_resize(&stack->functions, MIN(sample->count, MOST_OF_STACK));
        for (size_t i = 0; i < stack->functions.count; i++)
            stack->functions.items[i] = sample->functions[i]->text;
        if (sample->state != SAMPLE_BLOCKED || builder->failed)
            return;
        char target[SUMMARY_MAX_NAME + 1];
        utf8_copy(target, sizeof target, sample->target);
        stack->call = sample->call;
        stack->target = *target ? builder_keep(builder, target) : NULL;
        tid = stack->holder_tid = sample->holder_tid;
    }
}

void builder_samples(struct builder *builder)
{
    struct summary *summary = builder->summary;
    summary->sampling = samples.on;
    summary->sampled_ns = clock_ns(samples.on_ticks);
    summary->sampling_fault = *samples.fault ? builder_keep(builder, samples.fault) : NULL;
    if (!builder->failed)
        add_nodes(builder);
    for (size_t i = 0, count = summary->stacks.count; i < count; i++)
        if (summary_stack_stalled(summary, &summary->stacks.items[i]))
            add_functions(builder, summary->stacks.items[i].tid);
    uint64_t now_ns = clock_monotonic_ns();
    ARRAY_FOR_EACH (thread, &samples.threads)
        if (thread->latest.state == SAMPLE_BLOCKED && thread->latest.holder_tid &&
            now_ns - thread->latest.blocked_since_ns >= SUMMARY_STALL_MS * NS_PER_MS)
            add_functions(builder, thread->latest.tid);
}
