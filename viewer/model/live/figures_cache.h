/* The latest figures of each tree. Most updates come from other processes' summaries, or from the
 * clock, and change no figure; and those of a new summary are best made on another thread. */
#pragma once

#include "protocol/figures.h"

enum {
    TREE_KINDS = TREE_FLAT + 1
};

/* A zeroed one is empty. A key tells summaries apart, which an address cannot once one is freed. */
struct figures_cache {
    struct figures figures[TREE_KINDS];
    uint64_t keys[TREE_KINDS];
};

bool figures_cache_has(const struct figures_cache *cache, uint64_t key,
                       const struct summary *summary, struct figures_request request);

/* With a key of 0 they are always made anew. Valid until the next call for the same tree. */
const struct figures *figures_cache_get(struct figures_cache *cache, uint64_t key,
                                        const struct summary *summary,
                                        struct figures_request request);

/* Takes figures that were made elsewhere, and leaves earlier ones in their place, for reuse. */
void figures_cache_swap(struct figures_cache *cache, uint64_t key, struct figures *figures);

void figures_cache_invalidate(struct figures_cache *cache);
void figures_cache_free(struct figures_cache *cache);
