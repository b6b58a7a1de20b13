/* Adds up the time at or under each row, thread by thread.
 *
 * A row's total is the time in which at least one scope at or under it is open. Going down the
 * tree of contexts, the first context that enters a row adds all the time below that context to
 * it, and those further down add nothing: so recursion counts once. */
#include "protocol/rows.h"

struct subtree {
    struct time_sums below[SPAN_COUNT]; /* its own time too */
    uint32_t first_callee, next_callee; /* context + 1, or 0 */
};

struct walk {
    struct figures *figures;
    struct row_scratch *scratch;
    ARRAY(struct subtree) subtrees; /* by context, then one for the top of each thread */
    ARRAY(uint32_t) entered_by;     /* by node: context + 1, or 0 */
    ARRAY(uint32_t) open_nodes;     /* by row: how many of its nodes are entered */
    bool failed;
};

void time_sums_add(struct time_sums *sums, const struct time_sums *more)
{
    for (int basis = 0; basis < BASIS_COUNT; basis++) {
        sums->all_ns[basis] += more->all_ns[basis];
        sums->busy_ns[basis] += more->busy_ns[basis];
    }
}

/* What a basis takes of a context's own counters. */
static struct own_counts own_counts(const struct summary *summary,
                                    const struct row_scratch *scratch, uint32_t index,
                                    enum span span, enum basis basis)
{
    const struct summary_context *context = &summary->contexts.items[index];
    const struct context_counters *in = &context->in[span];
    if (!counts_framed(summary, scratch, index, basis))
        return (struct own_counts){in->self_ns, (double)in->calls.count};
    if (basis == BASIS_EARLY_FRAMES && span == SPAN_RUN)
        return (struct own_counts){in->framed_self_ns + context->early.self_ns,
                                   (double)(in->framed_count + context->early.count)};
    return (struct own_counts){in->framed_self_ns, (double)in->framed_count};
}

struct time_sums context_own_time(const struct summary *summary, const struct row_scratch *scratch,
                                  uint32_t index, enum span span)
{
    const struct summary_context *context = &summary->contexts.items[index];
    struct time_sums own = {0};
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++) {
        own.all_ns[basis] = own_counts(summary, scratch, index, span, basis).self_ns;
        own.busy_ns[basis] = context->idle ? 0 : own.all_ns[basis];
    }
    return own;
}

static void sum_subtrees(struct walk *walk)
{
    const struct summary *summary = walk->figures->summary;
    for (uint32_t i = (uint32_t)summary->contexts.count; i--;) {
        const struct summary_context *context = &summary->contexts.items[i];
        const struct context_use *use = &walk->scratch->uses.items[i];
        size_t top = summary->contexts.count + context->thread;
        struct subtree *subtree = &walk->subtrees.items[i];
        struct subtree *caller =
            &walk->subtrees.items[context->caller == NO_INDEX ? top : context->caller];
        for (enum span span = 0; span < SPAN_COUNT; span++) {
            struct time_sums own = context_own_time(summary, walk->scratch, i, span);
            if (use->in_request || loop_is_requests(summary, use->loop))
                walk->scratch->request_work_ns[span] += own.busy_ns[BASIS_REQUESTS];
            if (use->node == NO_INDEX)
                continue;
            time_sums_add(&subtree->below[span], &own);
            time_sums_add(&caller->below[span], &subtree->below[span]);
        }
        if (use->node != NO_INDEX) {
            subtree->next_callee = caller->first_callee;
            caller->first_callee = i + 1;
        }
    }
}

/* Threads are walked one after another, so this thread's parts are the row's first. */
struct row_part *row_part_of(struct figures *figures, struct row *row, uint32_t thread,
                             uint32_t loop)
{
    struct row_part *parts = figures->parts.items;
    for (uint32_t i = row->first_part; i != NO_INDEX && parts[i].thread == thread;
         i = parts[i].next)
        if (parts[i].loop == loop)
            return &parts[i];
    struct row_part *part = array_push(&figures->parts);
    if (part) {
        *part = (struct row_part){.thread = thread, .loop = loop, .next = row->first_part};
        row->first_part = (uint32_t)figures->parts.count - 1;
    }
    return part;
}

static struct row_part *part_for(struct walk *walk, uint32_t row, uint32_t context)
{
    struct figures *figures = walk->figures;
    const struct context_use *use = &walk->scratch->uses.items[context];
    struct row_part *part =
        row_part_of(figures, &figures->rows.items[row],
                    figures->summary->contexts.items[context].thread, use->loop);
    walk->failed |= !part;
    if (part)
        part->in_request |= use->in_request;
    return part;
}

static void add_own(struct walk *walk, uint32_t index)
{
    const struct summary *summary = walk->figures->summary;
    struct row_part *part = part_for(walk, walk->figures->row_of_context.items[index], index);
    for (enum basis basis = 0; part && basis < BASIS_COUNT; basis++) {
        for (enum span span = 0; span < SPAN_COUNT; span++) {
            struct own_counts own = own_counts(summary, walk->scratch, index, span, basis);
            part->own[span][basis].self_ns += own.self_ns;
            part->own[span][basis].count += own.count;
        }
    }
}

static void add_to_row(struct walk *walk, uint32_t row, uint32_t index)
{
    const struct summary_context *context = &walk->figures->summary->contexts.items[index];
    struct row_part *part = part_for(walk, row, index);
    for (int span = 0; part && span < SPAN_COUNT; span++) {
        time_sums_add(&part->in[span], &walk->subtrees.items[index].below[span]);
        part->calls[span] += (double)context->in[span].calls.count;
    }
}

static void enter_context(struct walk *walk, uint32_t context)
{
    const struct row_node *nodes = walk->scratch->nodes.items;
    for (uint32_t node = walk->scratch->uses.items[context].node;
         node != NO_INDEX && !walk->entered_by.items[node]; node = nodes[node].parent) {
        walk->entered_by.items[node] = context + 1;
        if (!walk->open_nodes.items[nodes[node].row]++)
            add_to_row(walk, nodes[node].row, context);
    }
    add_own(walk, context);
}

static void leave_context(struct walk *walk, uint32_t context)
{
    const struct row_node *nodes = walk->scratch->nodes.items;
    for (uint32_t node = walk->scratch->uses.items[context].node;
         node != NO_INDEX && walk->entered_by.items[node] == context + 1;
         node = nodes[node].parent) {
        walk->entered_by.items[node] = 0;
        walk->open_nodes.items[nodes[node].row]--;
    }
}

static void walk_thread(struct walk *walk, const struct subtree *top)
{
    const struct summary_context *contexts = walk->figures->summary->contexts.items;
    for (int span = 0; span < SPAN_COUNT; span++)
        time_sums_add(&walk->scratch->root[span], &top->below[span]);
    for (uint32_t next = top->first_callee; next;) {
        uint32_t context = next - 1;
        enter_context(walk, context);
        next = walk->subtrees.items[context].first_callee;
        for (; !next && context != NO_INDEX; context = contexts[context].caller) {
            leave_context(walk, context);
            next = walk->subtrees.items[context].next_callee;
        }
    }
}

bool rows_add_up(struct figures *figures, struct row_scratch *scratch)
{
    const struct summary *summary = figures->summary;
    figures->parts.count = 0;
    if (!figures->rows.count)
        return true;
    struct walk walk = {.figures = figures, .scratch = scratch};
    bool fits = array_resize(&walk.entered_by, scratch->nodes.count) &&
                array_resize(&walk.open_nodes, figures->rows.count) &&
                array_resize(&walk.subtrees, summary->contexts.count + summary->threads.count);
    if (fits && walk.subtrees.items) {
        sum_subtrees(&walk);
        for (uint32_t thread = 0; thread < summary->threads.count; thread++)
            walk_thread(&walk, &walk.subtrees.items[summary->contexts.count + thread]);
    }
    array_free(&walk.entered_by);
    array_free(&walk.open_nodes);
    array_free(&walk.subtrees);
    return fits && !walk.failed;
}

struct time_sums row_time(const struct figures *figures, const struct row *row, enum span span)
{
    struct time_sums sums = {0};
    for (uint32_t i = row->first_part; i != NO_INDEX; i = figures->parts.items[i].next)
        time_sums_add(&sums, &figures->parts.items[i].in[span]);
    return sums;
}

size_t figures_row_threads(const struct figures *figures, const struct row *row, enum span span,
                           struct row_thread *threads, size_t most)
{
    const struct row_part *parts = figures->parts.items;
    size_t count = 0;
    for (uint32_t i = row->first_part; i != NO_INDEX;) {
        struct row_thread next = {.thread = parts[i].thread};
        for (; i != NO_INDEX && parts[i].thread == next.thread; i = parts[i].next)
            next.total_ms += parts[i].in[span].all_ns[BASIS_ALL] / NS_PER_MS;
        if (span == SPAN_RECENT && next.total_ms == 0)
            continue;
        size_t at = count < most ? count : most;
        for (; at && threads[at - 1].total_ms <= next.total_ms; at--)
            if (at < most)
                threads[at] = threads[at - 1];
        if (at < most)
            threads[at] = next;
        count++;
    }
    return count;
}
