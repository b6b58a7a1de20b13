/* Blocks that threads hand to each other and give back one by one: suspended fibers, requests and
 * their notes. No call takes a lock, and the memory is never unmapped. */
#pragma once

#include <stddef.h>

enum {
    POOL_SMALLEST = 128,
    POOL_CACHED_SIZES = 6,
};

/* One thread's spare block of each small size, which saves it the atomic operations. */
struct pool_cache {
    void *spares[POOL_CACHED_SIZES];
};

/* The block is not zeroed. NULL if there is no memory. The cache may be NULL. */
void *pool_take(struct pool_cache *cache, size_t bytes);

/* `bytes` is what was asked for. The block's first word is overwritten. */
void pool_give(struct pool_cache *cache, void *block, size_t bytes);

/* As for budget_after_fork. */
void pool_after_fork(void);
