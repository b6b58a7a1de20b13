/* A list of free blocks for each power of two. */
#include "libprof/base/pool.h"

#include "libprof/base/free_list.h"
#include "libprof/base/memory.h"

#include <stdint.h>

enum {
    SIZES = 16,
    MOST_PERCENT = 50, /* of the budget: fibers that are never resumed must not use it all */
    LAST_PERCENT = 4,  /* once only its reserve is left: enough for the requests of many threads */
};

static struct free_list lists[SIZES];
static struct arena arena;
static size_t bytes_made;

static unsigned size_for(size_t bytes)
{
    return 63 - (unsigned)__builtin_clzl((2 * bytes - 1) / POOL_SMALLEST | 1);
}

static bool may_grow(void)
{
    size_t percent = budget_only_reserve_left() ? LAST_PERCENT : MOST_PERCENT;
    return LOAD(bytes_made) < budget_size(BUDGET_COUNTERS) / 100 * percent;
}

void pool_after_fork(void)
{
    bytes_made = 0;
}

void *pool_take(struct pool_cache *cache, size_t bytes)
{
    unsigned size = size_for(bytes);
    if (cache && size < POOL_CACHED_SIZES && cache->spares[size]) {
        void *spare = cache->spares[size];
        cache->spares[size] = NULL;
        return spare;
    }
    void *block = free_list_take(&lists[size]);
    if (block || !may_grow())
        return block;
    size_t whole = (size_t)POOL_SMALLEST << size;
    block = arena_take(&arena, BUDGET_COUNTERS, whole);
    ATOMIC_ADD(bytes_made, block ? whole : 0);
    return block;
}

void pool_give(struct pool_cache *cache, void *block, size_t bytes)
{
    unsigned size = size_for(bytes);
    if (cache && size < POOL_CACHED_SIZES && !cache->spares[size]) {
        cache->spares[size] = block;
        return;
    }
    free_list_give(&lists[size], block);
}
