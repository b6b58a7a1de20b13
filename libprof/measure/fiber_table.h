/* The suspended fibers that have scopes open. Any thread may put one in or take one out, and none
 * waits. */
#pragma once

#include "libprof/base/symbol.h"

struct suspended_fiber {
    const void *id;
    uint32_t room, depth; /* scopes */
    unsigned skipped;     /* see scope_skipped */
    unsigned request_depth;
    struct request *request;
    struct suspended_scope {
        const struct symbol *site; /* NULL for a placeholder */
        uint32_t key;
        uint64_t elapsed; /* ticks */
    } scopes[];
};

/* 28 bits. */
uint32_t fiber_hash(const void *id);

/* False if there is no memory. */
bool fiber_table_put(struct suspended_fiber *fiber, uint32_t hash);

/* NULL if there is none. With a NULL id, any that has the hash will do. */
struct suspended_fiber *fiber_table_take(const void *id, uint32_t hash);
