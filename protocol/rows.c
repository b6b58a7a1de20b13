/* Which rows a summary has, and whose work each context is. */
#include "protocol/rows.h"

#include "protocol/containers/map.h"

#include <sys/param.h>

enum {
    ENOUGH_JOBS = 16
};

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
    row->path_count = 1;
    row->first_child = row->first_context = row->first_part = row->loop = NO_INDEX;
    return (uint32_t)figures->rows.count - 1;
}

static bool make_path_rows(struct figures *figures, const bool *wanted)
{
    const struct summary *summary = figures->summary;
    const struct summary_path *paths = summary->paths.items;
    ARRAY(struct {
        bool used;
        uint32_t row;
    }) of_path = {0};
    /* Rows are large, and doubling their room would take prof_report a fresh mapping each time. */
    bool fits = array_resize(&of_path, summary->paths.count) &&
                array_resize(&figures->rows, summary->paths.count);
    figures->rows.count = 0;

    for (size_t i = 0; fits && i < summary->contexts.count; i++)
        if (wanted[i])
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
        if (wanted[i])
            figures->row_of_context.items[i] = of_path.items[summary->contexts.items[i].path].row;
    array_free(&of_path);
    return fits;
}

static bool make_call_rows(struct figures *figures, const bool *wanted)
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
        if (!wanted[i])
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
    ARRAY_FOR_EACH (row, &figures->rows)
        row->depth = row->parent == NO_INDEX ? 0 : rows[row->parent].depth + 1;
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

/* Whose work a context is. Where the requests lead, they get all of the threads that serve them,
 * since an event loop reads and writes outside its commands. Where frames lead, a request on the
 * loop's own threads is part of a frame. */
static void find_uses(const struct summary *summary, struct row_scratch *scratch,
                      const bool *serves)
{
    uint32_t requests = requests_loop(summary);
    struct context_use *uses = scratch->uses.items;
    for (size_t i = 0; i < summary->contexts.count; i++) {
        const struct summary_context *context = &summary->contexts.items[i];
        bool in_request =
            context->request || (context->caller != NO_INDEX && uses[context->caller].in_request);
        uint32_t loop = summary_context_owner(context);
        bool serving = scratch->headline == requests ? serves[context->thread]
                                                     : in_request && loop != scratch->headline;
        loop = loop_has_frames(summary, loop) ? loop : NO_INDEX;
        uses[i] = (struct context_use){NO_INDEX, serving && requests != NO_INDEX ? requests : loop,
                                       in_request};
    }
}

/* As on the pool to which an event loop hands its requests' work. A lone thread may be a timer's,
 * unless it has a call for each request. */
static bool is_job_of_requests(const struct summary *summary, const struct summary_context *context,
                               uint32_t headline)
{
    const struct summary_thread *group = &summary->threads.items[context->thread];
    uint64_t calls = context->in[SPAN_RUN].calls.count;
    if (!loop_is_requests(summary, headline) || context->idle || group->marks_frames ||
        calls < ENOUGH_JOBS)
        return false;
    uint64_t requests = summary->threads.items[headline].frames[SPAN_RUN].work.count;
    return group->members > 1 ? calls >= requests / 4
                              : MAX(calls, requests) - MIN(calls, requests) <= requests / 32;
}

/* Sets `wanted` for the contexts of the threads that were asked for. The requests stand for their
 * threads. So does a loop of fibers, but for what other such loops run there. */
static bool choose_contexts(const struct figures *figures, struct row_scratch *scratch,
                            bool *wanted)
{
    const struct summary *summary = figures->summary;
    uint32_t asked = figures->request.thread;
    ARRAY(bool) list = {0};
    if (!array_resize(&list, summary->threads.count) || !list.items)
        return false;
    bool *threads = list.items;
    ARRAY_FOR_EACH (context, &summary->contexts)
        threads[context->thread] |=
            context->request || is_job_of_requests(summary, context, scratch->headline);
    find_uses(summary, scratch, threads);
    for (uint32_t i = 0; i < summary->threads.count; i++)
        threads[i] =
            loop_is_requests(summary, asked) ? threads[i] : asked == NO_INDEX || asked == i;
    ARRAY_FOR_EACH (context, &summary->contexts)
        threads[context->thread] |= summary_context_owner(context) == asked;
    bool of_fibers = asked < summary->threads.count && summary->threads.items[asked].fibers;
    for (size_t i = 0; i < summary->contexts.count; i++) {
        const struct summary_context *context = &summary->contexts.items[i];
        wanted[i] =
            (context->caller == NO_INDEX ? threads[context->thread] : wanted[context->caller]) &&
            !(of_fibers && context->loop && context->loop != asked + 1);
    }
    array_free(&list);
    return true;
}

/* Until now, each row was a node. */
static bool make_nodes(struct figures *figures, struct row_scratch *scratch)
{
    if (!array_resize(&scratch->nodes, figures->rows.count))
        return false;
    for (uint32_t i = 0; i < figures->rows.count; i++)
        scratch->nodes.items[i] = (struct row_node){figures->rows.items[i].parent, i};
    if (figures->request.tree == TREE_FLAT && !rows_merge_shared(figures, scratch))
        return false;
    for (size_t i = 0; i < figures->row_of_context.count; i++) {
        uint32_t node = scratch->uses.items[i].node = figures->row_of_context.items[i];
        if (node != NO_INDEX)
            figures->row_of_context.items[i] = scratch->nodes.items[node].row;
    }
    return true;
}

bool rows_make(struct figures *figures, struct row_scratch *scratch)
{
    const struct summary *summary = figures->summary;
    size_t contexts = summary->contexts.count;
    figures->rows.count = 0;
    figures->first_row = NO_INDEX;
    figures->leading_loop = leading_frame_loop(summary);
    scratch->headline = headline_loop(summary);
    ARRAY(bool) wanted = {0};
    bool fits = array_resize(&figures->row_of_context, contexts) &&
                array_resize(&figures->next_context, contexts) &&
                array_resize(&scratch->uses, contexts) && array_resize(&wanted, contexts);
    if (fits && wanted.items && contexts) {
        for (size_t i = 0; i < contexts; i++)
            figures->row_of_context.items[i] = figures->next_context.items[i] = NO_INDEX;
        fits = choose_contexts(figures, scratch, wanted.items) &&
               (figures->request.tree == TREE_CALLS ? make_call_rows(figures, wanted.items)
                                                    : make_path_rows(figures, wanted.items));
        fits = fits && make_nodes(figures, scratch);
        if (fits)
            link_rows(figures);
    }
    array_free(&wanted);
    return fits;
}
