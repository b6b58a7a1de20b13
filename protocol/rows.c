/* Which rows a summary has, and the time at or under each. */
#include "protocol/rows.h"

#include "protocol/containers/map.h"

static bool wanted(const struct figures *figures, const struct summary_context *context)
{
    return figures->request.thread == NO_INDEX || figures->request.thread == context->thread;
}

static uint64_t id_of_row(const struct figures *figures, uint32_t row)
{
    return row == NO_INDEX ? 0 : figures->rows.items[row].id;
}

static uint32_t add_row(struct figures *figures, uint32_t parent, uint32_t path, uint64_t id)
{
    struct row *row = array_push(&figures->rows);
    if (!row)
        return NO_INDEX;
    row->id = id;
    row->name = figures->summary->paths.items[path].name;
    row->path = path;
    row->parent = parent;
    row->depth = parent == NO_INDEX ? 0 : figures->rows.items[parent].depth + 1;
    row->first_child = row->first_context = row->loop = NO_INDEX;
    return (uint32_t)figures->rows.count - 1;
}

static bool make_path_rows(struct figures *figures)
{
    const struct summary *summary = figures->summary;
    const struct summary_path *paths = summary->paths.items;
    ARRAY(struct {
        bool used;
        uint32_t row;
    }) of_path = {0};
    bool fits = array_resize(&of_path, summary->paths.count);

    for (size_t i = 0; fits && i < summary->contexts.count; i++)
        if (wanted(figures, &summary->contexts.items[i]))
            for (uint32_t path = summary->contexts.items[i].path;
                 path != NO_INDEX && !of_path.items[path].used; path = paths[path].parent)
                of_path.items[path].used = true;
    for (uint32_t i = 0; fits && i < of_path.count; i++) {
        if (!of_path.items[i].used)
            continue;
        uint32_t parent =
            paths[i].parent == NO_INDEX ? NO_INDEX : of_path.items[paths[i].parent].row;
        uint64_t id = hash_text(id_of_row(figures, parent), paths[i].name);
        of_path.items[i].row = add_row(figures, parent, i, id);
        fits = of_path.items[i].row != NO_INDEX;
    }
    for (size_t i = 0; fits && i < summary->contexts.count; i++)
        if (wanted(figures, &summary->contexts.items[i]))
            figures->row_of_context.items[i] = of_path.items[summary->contexts.items[i].path].row;
    array_free(&of_path);
    return fits;
}

static bool make_call_rows(struct figures *figures)
{
    const struct summary *summary = figures->summary;
    uint32_t *row_of_context = figures->row_of_context.items;
    struct map row_of_id = {0};
    ARRAY(uint64_t) path_ids = {0};
    bool fits = array_resize(&path_ids, summary->paths.count);

    for (size_t i = 0; i < path_ids.count; i++) {
        const struct summary_path *path = &summary->paths.items[i];
        uint64_t seed = path->parent == NO_INDEX ? 0 : path_ids.items[path->parent];
        path_ids.items[i] = hash_text(seed, path->name);
    }
    for (size_t i = 0; fits && i < summary->contexts.count; i++) {
        const struct summary_context *context = &summary->contexts.items[i];
        if (!wanted(figures, context))
            continue;
        uint32_t parent = context->caller == NO_INDEX ? NO_INDEX : row_of_context[context->caller];
        uint64_t id = hash_number(id_of_row(figures, parent), path_ids.items[context->path]);
        const uint64_t *known = map_find(&row_of_id, id);
        row_of_context[i] = known ? (uint32_t)*known : add_row(figures, parent, context->path, id);
        fits = row_of_context[i] != NO_INDEX && map_put(&row_of_id, id, row_of_context[i]);
    }
    map_free(&row_of_id);
    array_free(&path_ids);
    return fits;
}

/* Backwards, so that each list comes out in the summary's order. */
static void link_rows(struct figures *figures)
{
    struct row *rows = figures->rows.items;
    for (uint32_t i = (uint32_t)figures->rows.count; i--;) {
        uint32_t parent = rows[i].parent;
        uint32_t *first = parent == NO_INDEX ? &figures->first_row : &rows[parent].first_child;
        rows[i].next_sibling = *first;
        *first = i;
    }
    for (uint32_t i = (uint32_t)figures->row_of_context.count; i--;) {
        if (figures->row_of_context.items[i] == NO_INDEX)
            continue;
        struct row *row = &rows[figures->row_of_context.items[i]];
        bool others_idle = row->first_context == NO_INDEX || row->idle;
        row->idle = others_idle && figures->summary->contexts.items[i].idle;
        figures->next_context.items[i] = row->first_context;
        row->first_context = i;
    }
}

bool rows_make(struct figures *figures)
{
    size_t contexts = figures->summary->contexts.count;
    figures->rows.count = 0;
    figures->first_row = NO_INDEX;
    if (!array_resize(&figures->row_of_context, contexts) ||
        !array_resize(&figures->next_context, contexts))
        return false;
    for (size_t i = 0; i < contexts; i++)
        figures->row_of_context.items[i] = figures->next_context.items[i] = NO_INDEX;
    if (!(figures->request.tree == TREE_PATHS ? make_path_rows(figures) : make_call_rows(figures)))
        return false;
    link_rows(figures);
    return true;
}

/* Adding up. A row's total is the time in which at least one scope at or under it is open. Going
 * down the tree of contexts, the first context that enters a row adds all the time below that
 * context to it, and those further down add nothing: so recursion counts once. */

struct subtree {
    struct time_sums below[SPAN_COUNT]; /* its own time too */
    uint32_t first_callee, next_callee; /* context + 1, or 0 */
};

struct row_walk {
    uint32_t entered_by; /* context + 1, or 0 */
    uint32_t thread;     /* whose time `on_thread` holds */
    struct time_sums on_thread[SPAN_COUNT];
};

struct walk {
    struct figures *figures;
    struct row_totals *totals;
    ARRAY(struct subtree) subtrees; /* by context, then one for the top of each thread */
    ARRAY(struct row_walk) rows;
};

static void sums_add(struct time_sums sums[SPAN_COUNT], const struct time_sums more[SPAN_COUNT])
{
    for (int span = 0; span < SPAN_COUNT; span++) {
        sums[span].all_ns += more[span].all_ns;
        sums[span].busy_ns += more[span].busy_ns;
        sums[span].framed_ns += more[span].framed_ns;
        sums[span].framed_busy_ns += more[span].framed_busy_ns;
    }
}

static void sum_subtrees(struct walk *walk)
{
    const struct summary *summary = walk->figures->summary;
    for (uint32_t i = (uint32_t)summary->contexts.count; i--;) {
        const struct summary_context *context = &summary->contexts.items[i];
        if (!wanted(walk->figures, context))
            continue;
        struct time_sums own[SPAN_COUNT];
        for (int span = 0; span < SPAN_COUNT; span++) {
            double self = context->in[span].self_ns;
            double framed = context->in[span].framed_self_ns;
            double busy = !context->idle;
            own[span] = (struct time_sums){self, self * busy, framed, framed * busy};
        }
        size_t top = summary->contexts.count + context->thread;
        struct subtree *subtree = &walk->subtrees.items[i];
        struct subtree *caller =
            &walk->subtrees.items[context->caller == NO_INDEX ? top : context->caller];
        sums_add(subtree->below, own);
        sums_add(caller->below, subtree->below);
        subtree->next_callee = caller->first_callee;
        caller->first_callee = i + 1;
    }
}

static void add_to_row(struct walk *walk, uint32_t index, uint32_t thread,
                       const struct time_sums time[SPAN_COUNT])
{
    struct row *row = &walk->figures->rows.items[index];
    struct row_walk *state = &walk->rows.items[index];
    struct row_totals *totals = &walk->totals[index];
    sums_add(totals->everywhere, time);
    if (!walk->figures->summary->threads.items[thread].frames[SPAN_RUN].work.count)
        return;

    /* Threads are walked one after another, so a row needs one running sum, not one each. */
    if (state->thread != thread)
        memset(state->on_thread, 0, sizeof state->on_thread);
    state->thread = thread;
    sums_add(state->on_thread, time);
    if (row->loop == NO_INDEX || row->loop == thread ||
        state->on_thread[SPAN_RUN].all_ns > totals->in_loop[SPAN_RUN].all_ns) {
        row->loop = thread;
        memcpy(totals->in_loop, state->on_thread, sizeof totals->in_loop);
    }
}

static void enter_context(struct walk *walk, uint32_t context, uint32_t thread)
{
    for (uint32_t row = walk->figures->row_of_context.items[context];
         row != NO_INDEX && !walk->rows.items[row].entered_by;
         row = walk->figures->rows.items[row].parent) {
        walk->rows.items[row].entered_by = context + 1;
        add_to_row(walk, row, thread, walk->subtrees.items[context].below);
    }
}

static void leave_context(struct walk *walk, uint32_t context)
{
    for (uint32_t row = walk->figures->row_of_context.items[context];
         row != NO_INDEX && walk->rows.items[row].entered_by == context + 1;
         row = walk->figures->rows.items[row].parent)
        walk->rows.items[row].entered_by = 0;
}

static void walk_thread(struct walk *walk, uint32_t thread, const struct subtree *top)
{
    const struct summary_context *contexts = walk->figures->summary->contexts.items;
    for (uint32_t next = top->first_callee; next;) {
        uint32_t context = next - 1;
        enter_context(walk, context, thread);
        next = walk->subtrees.items[context].first_callee;
        for (; !next && context != NO_INDEX; context = contexts[context].caller) {
            leave_context(walk, context);
            next = walk->subtrees.items[context].next_callee;
        }
    }
}

bool rows_add_up(struct figures *figures, rows_totals *totals, struct time_sums root[SPAN_COUNT])
{
    const struct summary *summary = figures->summary;
    if (!figures->rows.count)
        return true;
    struct walk walk = {.figures = figures};
    bool fits = array_resize(totals, figures->rows.count) &&
                array_resize(&walk.rows, figures->rows.count) &&
                array_resize(&walk.subtrees, summary->contexts.count + summary->threads.count);
    if (fits && walk.subtrees.items) {
        walk.totals = totals->items;
        sum_subtrees(&walk);
        for (uint32_t thread = 0; thread < summary->threads.count; thread++) {
            const struct subtree *top = &walk.subtrees.items[summary->contexts.count + thread];
            sums_add(root, top->below);
            walk_thread(&walk, thread, top);
        }
    }
    array_free(&walk.rows);
    array_free(&walk.subtrees);
    return fits;
}
