/* Serves requests, and finds the slow one. */
#pragma once

#include "tests/library/actors.h"

static const struct summary *summary;

static inline const struct summary_slow_frame *only_slow_request(void)
{
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    assert_true(summary->threads.items[summary->slow_frames.items->thread].requests);
    return summary->slow_frames.items;
}

static inline const char *name_of(uint32_t path)
{
    return summary->paths.items[path].name;
}

static inline void serve(int actor, const char *name, uint64_t ns)
{
    actor_begin_request(actor, name);
    actor_scope(actor, "Parse", 100 * US);
    actor_scope(actor, "Query", ns);
    actor_end(actor);
}
