/* The suspended fibers that have scopes open. Any thread may put one in or take one out, and none
 * waits. Times are in ticks. */
#pragma once

#include "libprof/base/symbol.h"

struct suspended_fiber {
    const void *id;
    uint32_t room, depth; /* scopes */
    unsigned skipped;     /* see scope_skipped */
    unsigned request_depth;
    struct request *request;
    uint64_t since; /* profile time */
    struct suspended_scope {
        const struct symbol *site; /* NULL for a placeholder */
        uint32_t key;
        uint32_t count; /* its context's, as it resumed */
        uint64_t away;  /* how long this call has been suspended */
        union {
            uint64_t elapsed;        /* how long it has run */
            struct context *context; /* once it has resumed; NULL for a placeholder */
        };
    } scopes[];
};

/* 28 bits. */
uint32_t fiber_hash(const void *id);

/* False if there is no memory. */
bool fiber_table_put(struct suspended_fiber *fiber, uint32_t hash);

/* NULL if there is none. With a NULL id, any that has the hash will do. */
struct suspended_fiber *fiber_table_take(const void *id, uint32_t hash);
