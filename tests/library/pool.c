/* A pool of actors that run the tasks of one loop, or of several. */
#include "tests/library/pool.h"

struct task_pool pool = {.threads = POOL, .in_order = POOL, .seed = 1};
const struct figures *figures;

void start_pool(void)
{
    for (int i = 0; i < POOL; i++) {
        actor_start(i, "pool");
        if (pool.wait)
            actor_begin_idle(i, pool.wait);
    }
}

uint64_t run(struct task task)
{
    int on = (int)random_below(&pool.seed, (uint64_t)pool.threads);
    on = pool.in_order < POOL ? pool.in_order++ : on;
    if (pool.wait)
        actor_end(on);
    if (pool.wrapper)
        actor_begin(on, pool.wrapper);
    if (task.mark_at == MARK_FIRST)
        actor_mark(on, task.place);
    actor_scope(on, task.scope, task.ns);
    if (task.mark_at == MARK_BETWEEN)
        actor_mark(on, task.place);
    if (task.shared_ns)
        actor_scope(on, "/Shared", task.shared_ns);
    if (task.mark_at == MARK_LAST)
        actor_mark(on, task.place);
    if (pool.wrapper)
        actor_end(on);
    if (pool.wait)
        actor_begin_idle(on, pool.wait);
    return task.ns + task.shared_ns;
}

struct task fast = {0, MARK_LAST, "/Physics", MS, 0};
struct task slow = {1, MARK_LAST, "/Net", 3 * MS, 0};

void run_ticks(int count, int every)
{
    for (int tick = 0; tick < count; tick++) {
        uint64_t ns = run(fast);
        ns += every && tick % every == 0 ? run(slow) : 0;
        machine_sleep(TICK_MS * MS - ns);
        if (tick % 25 == 24)
            figures = machine_publish();
    }
}

size_t count_loops(void)
{
    size_t count = 0;
    ARRAY_FOR_EACH (thread, &figures->summary->threads)
        count += thread->frames[SPAN_RUN].work.count > 0;
    return count;
}
