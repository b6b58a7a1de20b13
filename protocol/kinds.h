/* What each kind of request adds up to, over all the contexts in it. */
#pragma once

#include "protocol/summary.h"

struct request_kind {
    struct kind_sums {
        uint64_t count;
        double work_ns;
        double suspended_ns, resumed_ns; /* of its ended requests; and of all, once they resume */
    } in[SPAN_COUNT];
};

/* A zeroed one is empty. */
struct request_kinds {
    const struct summary *summary;
    ARRAY(uint32_t) of_context; /* the path of the request that it is or lies in; or NO_INDEX */
    ARRAY(struct request_kind) by_path;
};

/* Replaces the contents. They are empty without requests, or when memory runs out. */
void request_kinds_find(struct request_kinds *kinds, const struct summary *summary);
void request_kinds_free(struct request_kinds *kinds);

/* For how long the requests that have ended were suspended in a context itself. */
double request_kinds_suspended_ns(const struct request_kinds *kinds, uint32_t context,
                                  enum span span);

/* The context that has most of that and is not idle, or NO_INDEX. */
uint32_t request_kinds_most_suspended(const struct request_kinds *kinds, enum span span);
