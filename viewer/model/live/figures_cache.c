/* The latest figures of each tree. */
#include "viewer/model/live/figures_cache.h"

#include "viewer/base/or_die.h"

bool figures_cache_has(const struct figures_cache *cache, uint64_t key,
                       const struct summary *summary, struct figures_request request)
{
    const struct figures *figures = &cache->figures[request.tree];
    return key && key == cache->keys[request.tree] && figures->summary == summary &&
           figures->request.thread == request.thread && figures->request.speedup == request.speedup;
}

const struct figures *figures_cache_get(struct figures_cache *cache, uint64_t key,
                                        const struct summary *summary,
                                        struct figures_request request)
{
    struct figures *figures = &cache->figures[request.tree];
    if (!figures_cache_has(cache, key, summary, request))
        or_die(figures_compute(figures, summary, request));
    cache->keys[request.tree] = key;
    return figures;
}

void figures_cache_swap(struct figures_cache *cache, uint64_t key, struct figures *figures)
{
    enum tree_kind tree = figures->request.tree;
    struct figures former = cache->figures[tree];
    cache->figures[tree] = *figures;
    cache->keys[tree] = key;
    *figures = former;
}

void figures_cache_invalidate(struct figures_cache *cache)
{
    memset(cache->keys, 0, sizeof cache->keys);
}

void figures_cache_free(struct figures_cache *cache)
{
    for (int tree = 0; tree < TREE_KINDS; tree++)
        figures_free(&cache->figures[tree]);
}
