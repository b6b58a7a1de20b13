/* Checks what a slow frame blames. */
#pragma once

#include "tests/library/actors.h"

enum {
    MAIN,
    WORKER,
    OTHER,
};

static const struct summary *summary;

static inline const struct summary_slow_frame *only_slow_frame(void)
{
    summary = machine_publish()->summary;
    assert_int_equal(summary->slow_frames.count, 1);
    return summary->slow_frames.items;
}

static inline void assert_blame(const struct summary_blame *blame, const char *name,
                                enum blame_role role, const char *thread)
{
    assert_string_equal(summary->paths.items[blame->path].name, name);
    assert_int_equal(blame->role, role);
    assert_string_equal(summary->threads.items[blame->thread].name, thread);
}
