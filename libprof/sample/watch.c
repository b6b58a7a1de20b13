/* Each round unwinds the running threads' snapshots, and looks at each thread. */
#include "libprof/sample/watch.h"

#include "libprof/base/folder.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"
#include "libprof/collect/collector.h"
#include "libprof/sample/look.h"
#include "libprof/sample/unwind.h"

#include <sys/param.h>

static struct watch {
    ARRAY(struct watched) threads;
    bool (*is_ours)(int tid);
    struct snapshot *snapshot;
    nlink_t listed_links; /* 0 to have the threads listed anew */
    uint64_t listed_ns;
} watch;

static struct watched *find(uint32_t tid)
{
    ARRAY_FOR_EACH (thread, &watch.threads)
        if (thread->sample.tid == tid)
            return thread;
    return NULL;
}

static void add_thread(uint32_t tid, const struct round *round)
{
    struct watched fresh = {
        .timer.target.tid = tid, .sample.tid = tid, .listed = true, .tick_scale = 1};
    fresh.timer.first_seen_ns = fresh.seen_ns = round->now_ns;
    task_read_schedule(tid, &fresh.schedule);
    if (!sys_thread_cpu_ns(tid, &fresh.look.cpu_ns))
        return;
    fresh.is_new = watch.listed_ns != 0;
    fresh.blocked_ns = fresh.is_new ? ROUND_MS * NS_PER_MS / 2 : 0; /* it will end between looks */
    fresh.early_ns = MIN(fresh.look.cpu_ns, round->now_ns - watch.listed_ns);
    if (array_push(&watch.threads))
        watch.threads.items[watch.threads.count - 1] = fresh;
}

static void forget_thread(struct watched *thread)
{
    thread_timer_stop(&thread->timer);
    collector_forget_samples(thread->sample.tid);
    *thread = watch.threads.items[--watch.threads.count];
}

static void list_threads(const struct round *round)
{
    struct folder tasks;
    struct stat folder; /* it has a link for each thread */
    if (round->now_ns - watch.listed_ns >= NS_PER_S)
        watch.listed_links = 0; /* one may have replaced another */
    if (stat(TASKS, &folder) != 0 || folder.st_nlink == watch.listed_links ||
        !folder_open(&tasks, TASKS))
        return;
    watch.listed_links = folder.st_nlink;
    ARRAY_FOR_EACH (thread, &watch.threads)
        thread->listed = false;
    for (const struct dirent64 *task; (task = folder_next(&tasks));) {
        uint32_t tid = (uint32_t)strtoul(task->d_name, NULL, 10);
        struct watched *known = find(tid);
        if (known)
            known->listed = true;
        else if (tid && !watch.is_ours((int)tid) && watch.threads.count < SIGNAL_STACKS)
            add_thread(tid, round);
    }
    folder_close(&tasks);
    watch.listed_ns = round->now_ns;
    for (size_t i = watch.threads.count; i--;)
        if (!watch.threads.items[i].listed)
            forget_thread(&watch.threads.items[i]);
    signal_stacks_sweep();
}

static void add_interruption(const struct interruption *interruption)
{
    struct watched *thread = find(interruption->tid);
    struct sample sample = {.tid = interruption->tid,
                            .scope = interruption->scope,
                            .time = interruption->time,
                            .weight_ns = interruption->weight_ns,
                            .span_ns = interruption->weight_ns,
                            .by_perf = interruption->by_perf};
    if (thread && !sample.by_perf) {
        thread->timer.unsampled_ns = 0;
        thread->ticked_ns += sample.weight_ns;
        sample.weight_ns = (uint64_t)((double)sample.weight_ns * thread->tick_scale);
    }
    if (thread) {
        memcpy(sample.thread_name, thread->sample.thread_name, sizeof sample.thread_name);
        sample.has_perf_timer = thread->sample.has_perf_timer;
    }
    unwind(&interruption->snapshot, &sample);
    collector_add_sample(&sample);
}

uint64_t watch_round(const struct round *round)
{
    uint64_t handlers_ns = interrupt_drain(add_interruption);
    list_threads(round);
    ARRAY_FOR_EACH (thread, &watch.threads)
        if (!look_at(thread, round, watch.snapshot))
            watch.listed_links = 0;
    return handlers_ns;
}

bool watch_is_full(void)
{
    return watch.threads.count == SIGNAL_STACKS;
}

void watch_stop_timers(void)
{
    ARRAY_FOR_EACH (thread, &watch.threads)
        thread_timer_stop(&thread->timer);
}

bool watch_start(bool (*is_ours)(int tid))
{
    watch = (struct watch){.is_ours = is_ours};
    watch.snapshot = heap_resize(NULL, 1, sizeof *watch.snapshot);
    return watch.snapshot;
}

void watch_end(bool keep_stacks)
{
    watch_stop_timers();
    while (!keep_stacks && watch.threads.count)
        forget_thread(watch.threads.items);
    array_free(&watch.threads);
    heap_free(watch.snapshot);
}
