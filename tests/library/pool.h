/* A pool of actors that run the tasks of one loop, or of several. */
#pragma once

#include "tests/library/actors.h"
#include "tests/support/random.h"

enum {
    POOL = 4,
    TICK_MS = 10,
};

enum mark_at {
    MARK_LAST,
    MARK_FIRST,
    MARK_BETWEEN, /* its scope and /Shared */
};

struct task {
    int place;
    enum mark_at mark_at;
    const char *scope;
    uint64_t ns, shared_ns;
};

extern struct task_pool {
    const char *wait, *wrapper; /* scopes, or NULL */
    int threads;                /* that get tasks */
    int in_order; /* the next tasks go to the threads from this one on, and then to any */
    uint64_t seed;
} pool;

extern struct task fast, slow;
extern const struct figures *figures; /* the latest */

void start_pool(void);

/* Returns the time that it took. */
uint64_t run(struct task task);

/* The fast one runs in each tick, and the slow one after it in one of `every`, or never if 0. */
void run_ticks(int count, int every);

size_t count_loops(void);
