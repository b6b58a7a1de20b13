/* Gathers every thread's counters into the aggregate, and makes summaries of it. */
#include "libprof/collect/collector.h"

#include "libprof/base/clock.h"
#include "libprof/base/loss.h"
#include "libprof/base/settings.h"
#include "libprof/collect/aggregate.h"
#include "libprof/collect/builder.h"
#include "libprof/collect/call_reader.h"
#include "libprof/collect/fiber_reader.h"
#include "libprof/collect/late_loop.h"
#include "libprof/collect/off_cpu.h"
#include "libprof/collect/reader.h"
#include "libprof/collect/samples.h"
#include "libprof/collect/slow_reader.h"
#include "libprof/measure/cost.h"
#include "libprof/measure/shared_thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define CHECK_ALL_NS (10000 * NS_PER_MS)

uint64_t losses[LOSS_COUNT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t start_ns; /* by the monotonic clock; 0 before the first scope */
static uint64_t window_start_ns, all_checked_ns;
static pid_t parent_pid;
static bool parent_checked;

void collector_start(void)
{
    for (size_t kind = 0; kind < LOSS_COUNT; kind++)
        if (kind != LOSS_GAUGES) /* a site past that limit is counted only once */
            STORE(losses[kind], 0);
    STORE(start_ns, clock_monotonic_ns());
}

void collector_after_fork(pid_t parent)
{
    pthread_mutex_init(&lock, NULL);
    aggregate_after_fork();
    reader_after_fork();
    off_cpu_after_fork();
    memset(&samples, 0, sizeof samples);
    slow_queue_after_fork();
    start_ns = window_start_ns = cost_of_endings = 0;
    parent_pid = parent;
    parent_checked = false;
}

/* Meanwhile it may have ended as usual, and another have adopted its counters. */
static bool has_vanished(const struct thread *thread)
{
    uint32_t tid = LOAD(thread->run.tid);
    return syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH &&
           LOAD_ACQUIRE(thread->state) == THREAD_LIVE && LOAD(thread->run.tid) == tid;
}

/* A thread whose first scope comes after its destructors have run cannot say that it is ending. */
static void look_over_threads(void)
{
    uint64_t now_ns = clock_monotonic_ns();
    bool check_all = now_ns - all_checked_ns >= CHECK_ALL_NS;
    all_checked_ns = check_all ? now_ns : all_checked_ns;
    if (!check_all && !LOAD(threads_outlive_destructors))
        return;
    for (struct thread *thread = thread_first(); thread; thread = thread->next)
        if (LOAD_ACQUIRE(thread->state) == THREAD_LIVE &&
            (check_all || thread->run.outlives_destructors) && has_vanished(thread))
            thread_hand_over(thread);
    if (!check_all)
        return;
    shared_threads_end_unused(saturating_sub(clock_profile_time(), clock_ticks_in(CHECK_ALL_NS)));
    thread_free_unused();
}

/* Those that are yet to be reaped, in the order of their ends. They come nearly in reverse. */
static struct thread *list_ended(void)
{
    struct thread *first = NULL;
    for (struct thread *thread; (thread = thread_take_ended());) {
        struct thread **at = &first;
        while (*at && thread_profile_time(*at) < thread_profile_time(thread))
            at = &(*at)->next_ended;
        thread->next_ended = *at;
        *at = thread;
    }
    return first;
}

static void reap(void)
{
    clock_tune();
    look_over_threads();
    for (struct thread *thread = list_ended(), *next; thread; thread = next) {
        next = thread->next_ended;
        reader_read_thread(thread);
        samples_add_unseen(thread);
        slow_frames_of_ended(thread);
        struct group *group = reader_group(thread);
        reader_forget_thread(thread);
        ended_threads_add(thread, group);
    }
    ended_threads_recycle_old();
}

void collector_reap(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    reap();
    pthread_mutex_unlock(&lock);
}

/* Returns whether it is then alone in its group. */
static bool read_anew(struct thread *thread)
{
    reader_read_thread(thread);
    return reader_group(thread)->threads_ever == 1;
}

/* The thread that was in the wrong group is read last, to be compared with all the others again. */
static void review_groups(void)
{
    for (struct thread *thread = thread_first(); thread; thread = thread->next) {
        struct group *wrong = reader_review_group(thread);
        if (!wrong)
            continue;
        bool all_alone = true;
        for (struct thread *other = thread_first(); other; other = other->next)
            if (other != thread && reader_group(other) == wrong)
                all_alone &= read_anew(other);
        all_alone &= read_anew(thread);
        slow_frames_regroup(wrong, all_alone);
    }
}

/* While nobody listens, only the threads that have slow frames have been read. */
static void review_groups_if_due(void)
{
    const struct thread *thread = thread_first();
    while (thread && !reader_group_is_due(thread))
        thread = thread->next;
    if (!thread)
        return;
    reader_read_living(true);
    review_groups();
}

static bool is_in_use(const struct thread *thread)
{
    enum thread_state state = LOAD_ACQUIRE(thread->state);
    return state == THREAD_LIVE || state == THREAD_PARKED;
}

/* Returns the time that the counters are of. */
static uint64_t collect(void)
{
    uint64_t reaped_until = clock_profile_time();
    reap();
    uint64_t now_ns = clock_monotonic_ns();
    reader_read_living(true);
    review_groups();
    reader_read_living(false);
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        if (is_in_use(thread) && thread->run.first_born <= reaped_until)
            reader_count_thread(thread);
    aggregate_add_cost(clock_ns(EXCHANGE(cost_of_endings, 0)));
    late_loops_note();
    fiber_loops_settle();
    aggregate_settle();
    return now_ns;
}

static void end_window_at(uint64_t now_ns)
{
    aggregate_next_window();
    window_start_ns = now_ns;
}

void collector_skip_window(void)
{
    pthread_mutex_lock(&lock);
    end_window_at(collect());
    pthread_mutex_unlock(&lock);
}

bool collector_listen(void)
{
    return slow_queue_listen();
}

void collector_examine(void)
{
    pthread_mutex_lock(&lock);
    slow_frames_examine(true, false);
    review_groups_if_due();
    off_cpu_watch();
    pthread_mutex_unlock(&lock);
}

void collector_note_stop(uint64_t from_ns, uint64_t to_ns)
{
    pthread_mutex_lock(&lock);
    off_cpu_note_stop(from_ns, to_ns);
    pthread_mutex_unlock(&lock);
}

struct sample_scope collector_scope_of(uint32_t tid)
{
    pthread_mutex_lock(&lock);
    const struct thread *thread = thread_first();
    while (thread && (LOAD_ACQUIRE(thread->state) != THREAD_LIVE || LOAD(thread->run.tid) != tid))
        thread = thread->next;
    struct sample_scope scope = sample_scope_of(thread);
    pthread_mutex_unlock(&lock);
    return scope;
}

void collector_add_sample(const struct sample *sample)
{
    pthread_mutex_lock(&lock);
    samples_add(sample);
    pthread_mutex_unlock(&lock);
}

bool collector_add_look(const struct sample *sample, const struct look_times *times)
{
    pthread_mutex_lock(&lock);
    bool in_step = samples_add_look(sample, times);
    pthread_mutex_unlock(&lock);
    return in_step;
}

void collector_forget_samples(uint32_t tid)
{
    pthread_mutex_lock(&lock);
    samples_forget_thread(tid);
    pthread_mutex_unlock(&lock);
}

void collector_set_sampling(bool on, const char *fault, uint64_t cost_ns)
{
    pthread_mutex_lock(&lock);
    samples_set_state(on, fault);
    aggregate_add_cost(cost_ns);
    pthread_mutex_unlock(&lock);
}

static bool label(struct summary *summary, uint64_t began_ns, uint64_t now_ns)
{
    struct utsname machine = {0};
    uname(&machine);
    summary->host = summary_keep(summary, machine.nodename);
    summary->name = settings.name;
    summary->build = settings.build;
    summary->clock = clock_facts.name;
    summary->pid = (uint32_t)getpid();
    /* A daemon's parent has gone by its first summary, and it is no job of that one's. */
    if (!parent_checked && parent_pid != getppid())
        parent_pid = 0;
    parent_checked = true;
    summary->parent_pid = (uint32_t)parent_pid;
    summary->time_ms = clock_unix_ms();
    summary->uptime_ns = now_ns - began_ns;
    summary->window_ns = now_ns - (window_start_ns ? window_start_ns : began_ns);
    /* The caller knows of the threads that there are now, and this of those that have ended. */
    summary->single_threaded = !thread_first() || !thread_first()->next;
    summary->paused = clock_is_paused();
    summary->slow_frame_count = LOAD(slow_frame_count);
    memcpy(summary->cost_ns, aggregate.cost_ns, sizeof summary->cost_ns);
    for (size_t kind = 0; kind < LOSS_COUNT; kind++)
        summary->losses[kind] += LOAD(losses[kind]);
    return summary->host != NULL;
}

struct summary *collector_summarize(enum summary_use use)
{
    struct summary *summary = summary_new();
    if (!summary)
        return NULL;
    pthread_mutex_lock(&lock);
    slow_frames_examine(use != USE_REPORT, true);
    uint64_t began_ns = LOAD(start_ns), now_ns = collect();
    began_ns = began_ns ? began_ns : now_ns;
    summary->last = use == USE_LAST;
    bool whole = builder_fill(summary, began_ns, use) && label(summary, began_ns, now_ns);
    if (whole && use != USE_REPORT)
        summary->core_wait_ns = off_cpu_core_wait_ns();
    if (whole && use != USE_REPORT)
        end_window_at(now_ns);
    pthread_mutex_unlock(&lock);
    if (whole)
        return summary;
    summary_free(summary);
    return NULL;
}
