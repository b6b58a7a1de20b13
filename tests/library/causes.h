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

static inline void start_game(void)
{
    actor_start(MAIN, "main");
    actor_start(WORKER, "worker-1");
    actor_start(OTHER, "other");
    actor_mark(MAIN, 0);
}

static inline void short_calls(void *count)
{
    for (int i = 0; i < *(int *)count; i++) {
        PROF_SCOPE("/Raycast");
        machine_work(10 * US);
    }
}

static inline void usual_frames_with(const char *scope)
{
    start_game();
    for (int i = 0; i < 50; i++) {
        actor_begin(MAIN, scope);
        actor_scope(WORKER, "/Pathfind", 5 * MS);
        actor_end(MAIN);
        actor_scope(OTHER, "/Raycast", 100 * US);
        actor_scope(MAIN, "/Render", 15 * MS);
        actor_mark(MAIN, 0);
    }
    actor_begin(MAIN, scope);
    actor_sleep(MAIN, 0);
}
