/* A list of free blocks for each power of two. */
#include "libprof/base/pool.h"

#include "libprof/base/atomic.h"
#include "libprof/base/memory.h"

#include <stdint.h>

enum {
    SIZES = 16,
    ADDRESS_BITS = 48,
    MOST_PERCENT = 50, /* of the budget: fibers that are never resumed must not use it all */
};

/* Above its address, a list's head counts the changes. So a thread that has read a head and its
 * successor cannot swap them in after others have taken both and given the first back. */
static uint64_t heads[SIZES];
static struct arena arena;

static unsigned size_for(size_t bytes)
{
    return 63 - (unsigned)__builtin_clzl((2 * bytes - 1) / POOL_SMALLEST | 1);
}

static uint64_t *block_in(uint64_t head)
{
    return (uint64_t *)(head & ((1ULL << ADDRESS_BITS) - 1));
}

static uint64_t head_after(uint64_t head, const uint64_t *block)
{
    return ((head >> ADDRESS_BITS) + 1) << ADDRESS_BITS | (uintptr_t)block;
}

void *pool_take(struct pool_cache *cache, size_t bytes)
{
    unsigned size = size_for(bytes);
    if (cache && size < POOL_CACHED_SIZES && cache->spares[size]) {
        void *spare = cache->spares[size];
        cache->spares[size] = NULL;
        return spare;
    }
    for (uint64_t head = LOAD_ACQUIRE(heads[size]), *block; (block = block_in(head));)
        if (COMPARE_SWAP(heads[size], &head, head_after(head, block_in(LOAD(*block)))))
            return block;
    if (budget_percent_taken(BUDGET_COUNTERS) >= MOST_PERCENT)
        return NULL;
    return arena_take(&arena, BUDGET_COUNTERS, (size_t)POOL_SMALLEST << size);
}

void pool_give(struct pool_cache *cache, void *block, size_t bytes)
{
    unsigned size = size_for(bytes);
    if (cache && size < POOL_CACHED_SIZES && !cache->spares[size]) {
        cache->spares[size] = block;
        return;
    }
    uint64_t head = LOAD(heads[size]);
    do
        STORE(*(uint64_t *)block, head);
    while (!COMPARE_SWAP(heads[size], &head, head_after(head, block)));
}
