/* Finds the paths that are one scope under several parents, and makes one row of them.
 *
 * Such a scope has a relative name, so each of its paths is its caller's and then that name. Two
 * scopes of one name are told apart by their sites. A handle has no site, and an absolute name
 * that is called from its own parent looks like a relative one. So handles are merged only where
 * that matters most: when they run on several threads, as jobs do.
 *
 * A job may have several sites, of which a path knows only its first. So a name that is outermost
 * on a worker is one scope throughout its file. */
#include "protocol/rows.h"

#include "protocol/containers/map.h"

#define SEVERAL_THREADS UINT64_MAX

struct path_use {
    bool called;
    uint64_t key; /* of its scope; 0 if it is not merged with any */
};

/* The name by which a context was entered, and its file; 0 unless that name can be relative. */
static uint64_t name_key(const struct summary *summary, const struct summary_context *context)
{
    const struct summary_path *paths = summary->paths.items, *own = &paths[context->path];
    uint32_t base =
        context->caller == NO_INDEX ? NO_INDEX : summary->contexts.items[context->caller].path;
    uint64_t key = own->file ? hash_text(0, own->file) : 0;
    for (uint32_t path = context->path; path != base; path = paths[path].parent) {
        if (path == NO_INDEX)
            return 0;
        key = hash_text(key, paths[path].name);
    }
    return key | 1;
}

/* Such a call comes back to its path from below, which says nothing of its name. */
static bool is_recursive(const struct summary *summary, const struct summary_context *context)
{
    if (context->caller == NO_INDEX)
        return false;
    uint32_t path = summary->contexts.items[context->caller].path;
    while (path != NO_INDEX && path > context->path)
        path = summary->paths.items[path].parent;
    return path == context->path;
}

static uint64_t scope_key(const struct summary *summary, const struct summary_context *context,
                          const struct map *jobs)
{
    uint64_t key = name_key(summary, context);
    const struct summary_path *path = &summary->paths.items[context->path];
    return key && path->file && !map_find(jobs, key) ? hash_number(key, path->line) | 1 : key;
}

static bool find_keys(const struct summary *summary, struct path_use *uses)
{
    struct map jobs = {0};
    bool fits = true;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->caller == NO_INDEX && !context->request &&
            !summary->threads.items[context->thread].marks_frames && summary->threads.count > 1)
            fits = fits && map_put(&jobs, name_key(summary, context), true);
    ARRAY_FOR_EACH (context, &summary->contexts) {
        struct path_use *use = &uses[context->path];
        if (is_recursive(summary, context))
            continue;
        uint64_t key = scope_key(summary, context, &jobs);
        use->key = use->called && key != use->key ? 0 : key;
        use->called = true;
    }
    map_free(&jobs);

    struct map thread_of_key = {0};
    ARRAY_FOR_EACH (context, &summary->contexts) {
        uint64_t key = uses[context->path].key;
        if (!key || summary->paths.items[context->path].file)
            continue;
        const uint64_t *known = map_find(&thread_of_key, key);
        bool several = summary->threads.items[context->thread].members > 1 ||
                       (known && *known != context->thread);
        fits = fits && map_put(&thread_of_key, key, several ? SEVERAL_THREADS : context->thread);
    }
    for (size_t i = 0; i < summary->paths.count; i++) {
        const uint64_t *thread = map_find(&thread_of_key, uses[i].key);
        if (thread && *thread != SEVERAL_THREADS)
            uses[i].key = 0;
    }
    map_free(&thread_of_key);
    return fits;
}

bool summary_may_share_scopes(const struct summary *summary)
{
    struct map path_of_name = {0};
    bool shared = false;
    for (size_t i = 0; i < summary->contexts.count && !shared; i++) {
        uint32_t index = summary->contexts.items[i].path;
        const struct summary_path *path = &summary->paths.items[index];
        uint64_t key = hash_text(0, path->name);
        const uint64_t *known = map_find(&path_of_name, key);
        shared = known ? *known != index : !map_put(&path_of_name, key, index);
    }
    map_free(&path_of_name);
    return shared;
}

/* The lowest id stands for them all, so that the choice is the same in every run. */
static void absorb(struct row *row, const struct row *other)
{
    row->path_count++;
    row->parent = NO_INDEX;
    if (other->id < row->id) {
        row->id = other->id;
        row->path = other->path;
    }
}

bool rows_merge_shared(struct figures *figures, struct row_scratch *scratch)
{
    ARRAY(struct path_use) uses = {0};
    struct map row_of_key = {0};
    struct row *rows = figures->rows.items;
    bool fits = array_resize(&uses, figures->summary->paths.count) && uses.items &&
                find_keys(figures->summary, uses.items);

    uint32_t count = 0;
    for (size_t i = 0; fits && i < figures->rows.count; i++) {
        struct row row = rows[i];
        uint64_t key = uses.items[row.path].key;
        const uint64_t *known = key ? map_find(&row_of_key, key) : NULL;
        scratch->nodes.items[i].row = known ? (uint32_t)*known : count;
        if (known) {
            absorb(&rows[*known], &row);
            continue;
        }
        fits = !key || map_put(&row_of_key, key, count);
        if (row.parent != NO_INDEX)
            row.parent = scratch->nodes.items[row.parent].row;
        rows[count++] = row;
    }
    figures->rows.count = count;
    map_free(&row_of_key);
    array_free(&uses);
    return fits;
}
