/* The thread that samples call stacks. About a hundred times a second, it unwinds what the running
 * threads' signals have left, and looks at each blocked thread, which needs no signal. Each sample
 * weighs as much as the time that it stands for, so both kinds add up. */
#include "libprof/sample/sampler.h"

#include "libprof/base/event.h"
#include "libprof/base/folder.h"
#include "libprof/base/loss.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"
#include "libprof/collect/collector.h"
#include "libprof/sample/interrupt.h"
#include "libprof/sample/module.h"
#include "libprof/sample/unwind.h"
#include "libprof/sample/wait.h"

#include <sys/param.h>

/* Present in a program built with ThreadSanitizer, which holds signals back until later. */
extern void __tsan_init(void) __attribute__((weak));

#define TASKS "/proc/self/task"

enum {
    ROUND_MS = 10,
    LEAST_PERIOD_MS = 4, /* the kernel's tick is seldom finer */
    MOST_PERIOD_MS = 256,
    MOST_LOAD_PERCENT = 20, /* of a core */
    STATUS_MS = 200,
    DESCRIBE_MS = 500,
    STACK_PATIENCE_MS = 30,
    YOUNG_MS = 50, /* a new thread blocks every signal for a moment */
    MOST_ROUNDS_IN_SAMPLE = 4,
};

struct watched {
    bool listed, is_blocked;
    bool refused;                       /* it must not be signalled */
    uint64_t seen_ns, cpu_ns, delay_ns; /* at the last look */
    int64_t blocked_ns;                 /* that no sample stands for yet */
    uint64_t first_seen_ns, status_ns, described_ns;

    uint64_t sleeps;         /* at the last reading of its status */
    unsigned good_signs;     /* see mask_is_its_own */
    uint64_t masked_from_ns; /* its CPU time when first found to block the signal; else 0 */
    int timer, signal;       /* -1 and 0 if it has none */
    uint64_t period_ns, unsampled_ns;
    struct task_call call;
    struct sample sample; /* its latest, if it is blocked */
};

static struct sampler {
    struct event wake;
    struct sampler_control *control;
    ARRAY(struct watched) threads;
    struct snapshot *snapshot;
    uint64_t now_ns, period_ns, own_filters;
    int signal;
    nlink_t listed_links; /* 0 to have the threads listed anew */
} sampler;

void sampler_after_fork(void)
{
    memset(&sampler, 0, sizeof sampler);
    interrupt_after_fork();
    signal_stacks_after_fork();
    elfutils_after_fork();
    modules_after_fork();
}

void sampler_wake(void)
{
    event_signal(&sampler.wake);
}

static struct watched *find(uint32_t tid)
{
    ARRAY_FOR_EACH (thread, &sampler.threads)
        if (thread->sample.tid == tid)
            return thread;
    return NULL;
}

static void stop_timer(struct watched *thread)
{
    if (thread->timer >= 0)
        interrupt_stop_timer(thread->timer);
    thread->timer = -1;
    thread->signal = 0;
}

static void add_thread(uint32_t tid)
{
    struct watched fresh = {.timer = -1, .sample.tid = tid, .listed = true};
    fresh.first_seen_ns = fresh.seen_ns = sampler.now_ns;
    clock_thread_delay_ns(tid, &fresh.delay_ns);
    if (sys_thread_cpu_ns(tid, &fresh.cpu_ns) && array_push(&sampler.threads))
        sampler.threads.items[sampler.threads.count - 1] = fresh;
}

static void list_threads(void)
{
    struct folder tasks;
    struct stat folder; /* it has a link for each thread */
    if (stat(TASKS, &folder) != 0 || folder.st_nlink == sampler.listed_links ||
        !folder_open(&tasks, TASKS))
        return;
    sampler.listed_links = folder.st_nlink;
    ARRAY_FOR_EACH (thread, &sampler.threads)
        thread->listed = false;
    for (const struct dirent64 *task; (task = folder_next(&tasks));) {
        uint32_t tid = (uint32_t)strtoul(task->d_name, NULL, 10);
        struct watched *known = find(tid);
        if (known)
            known->listed = true;
        else if (tid && !sampler.control->is_ours((int)tid) &&
                 sampler.threads.count < SIGNAL_STACKS)
            add_thread(tid);
    }
    folder_close(&tasks);
    for (size_t i = sampler.threads.count; i--;) {
        struct watched *thread = &sampler.threads.items[i];
        if (!thread->listed) {
            stop_timer(thread);
            collector_forget_samples(thread->sample.tid);
            *thread = sampler.threads.items[--sampler.threads.count];
        }
    }
    signal_stacks_sweep();
}

/* A thread with scopes takes a signal stack at its next. Its first signal waits for that, and if it
 * runs fibers, for as long as it takes. */
static bool has_room_for_signal(const struct watched *thread, struct sample_place place)
{
    if (!place.thread || place.signal_stack != SIGNAL_STACK_NOT_YET)
        return true;
    return !place.runs_fibers && !LOAD(losses[LOSS_SWITCHES]) &&
           sampler.now_ns - thread->first_seen_ns >= STACK_PATIENCE_MS * NS_PER_MS;
}

/* In sigwait and the like, and until it runs again after that, a thread seems not to block what it
 * waits for. So its mask counts if it sleeps in some other call, or has twice been found at work.
 */
static bool mask_is_its_own(struct watched *thread, const struct task_status *status)
{
    uint64_t cpu_ns = 0;
    sys_thread_cpu_ns(thread->sample.tid, &cpu_ns);
    bool at_work =
        status->runnable && (cpu_ns != thread->cpu_ns || status->sleeps == thread->sleeps);
    thread->sleeps = status->sleeps;
    thread->good_signs += at_work;
    return thread->is_blocked ? cpu_ns == thread->cpu_ns : thread->good_signs >= 2 && at_work;
}

/* Any thread may be found in our handler, or in pthread_create, with every signal blocked. */
static bool keeps_signal_blocked(struct watched *thread, bool blocks)
{
    if (!blocks || !thread->masked_from_ns)
        thread->masked_from_ns = blocks ? thread->cpu_ns : 0;
    return blocks && thread->cpu_ns - thread->masked_from_ns >= LEAST_PERIOD_MS * NS_PER_MS;
}

/* A signal that a thread blocks could reach the program through sigwait. One that has a sandbox of
 * its own may be killed for the handler's system calls. */
static void keep_timer_right(struct watched *thread, struct sample_place place)
{
    bool settled = thread->signal == sampler.signal && thread->period_ns == sampler.period_ns;
    bool quiet = thread->unsampled_ns > 2 * sampler.period_ns + ROUND_MS * NS_PER_MS;
    bool young = sampler.now_ns - thread->first_seen_ns <= YOUNG_MS * NS_PER_MS;
    bool lately = sampler.now_ns - thread->status_ns < STATUS_MS * NS_PER_MS;
    struct task_status status;
    if ((lately && (thread->timer < 0 ? thread->refused && !young : settled && !quiet)) ||
        task_call_changes_mask(&thread->call) || !task_read_status(thread->sample.tid, &status))
        return;
    thread->status_ns = sampler.now_ns;
    memcpy(thread->sample.thread_name, status.name, sizeof status.name);
    bool blocks = sampler.signal && status.blocked_signals >> (sampler.signal - 1) & 1;
    thread->good_signs = blocks ? 0 : thread->good_signs;
    thread->refused = keeps_signal_blocked(thread, blocks) || !sampler.signal ||
                      status.seccomp_filters != sampler.own_filters ||
                      place.signal_stack == SIGNAL_STACK_TOO_SMALL;
    bool wanted = !thread->refused && !blocks &&
                  (thread->timer >= 0 ||
                   (mask_is_its_own(thread, &status) && has_room_for_signal(thread, place)));
    if (thread->timer >= 0 && !(wanted && settled)) {
        stop_timer(thread);
        if (blocks)
            interrupt_discard_pending();
    }
    if (wanted && thread->timer < 0) {
        thread->timer = interrupt_start_timer(thread->sample.tid, sampler.period_ns);
        thread->signal = sampler.signal;
        thread->period_ns = sampler.period_ns;
        thread->unsampled_ns = 0;
    }
}

/* Threads are looked at in a pause too, to keep their timers right and their time out of the next
 * sample. */
static void add_unless_paused(const struct sample *sample)
{
    if (!clock_is_paused())
        collector_add_sample(sample);
}

static void add_unknown(struct sample sample, const char *name, uint64_t weight_ns)
{
    sample.functions[0] = samples_name(name);
    sample.count = sample.in_scope = 1;
    sample.weight_ns = weight_ns;
    sample.call = NULL;
    add_unless_paused(&sample);
}

/* It may wake while its stack is copied, which its CPU clock then shows. */
static bool sample_blocked(struct watched *thread)
{
    struct sample *sample = &thread->sample;
    uint64_t cpu_ns;
    snapshot_of_blocked(sampler.snapshot, thread->call.pc, thread->call.sp,
                        sample->place.stack_top);
    if (!sys_thread_cpu_ns(sample->tid, &cpu_ns) || cpu_ns != thread->cpu_ns)
        return false;
    unwind(sampler.snapshot, sample);
    sample->call = wait_call_name(&thread->call);
    sample->blocked_since_ns = sampler.now_ns;
    sample->holder_tid = 0;
    *sample->target = '\0';
    thread->described_ns = thread->first_seen_ns == sampler.now_ns ? 0 : sampler.now_ns;
    return true;
}

/* It has run since the last look. Returns how long it has waited for a core meanwhile. */
static uint64_t look_again(struct watched *thread, uint64_t ran_ns, bool ran_throughout)
{
    struct sample *sample = &thread->sample;
    uint64_t delay_before_ns = thread->delay_ns;
    thread->call =
        ran_throughout ? (struct task_call){.state = TASK_RUNNING} : task_read_call(sample->tid);
    sample->place = collector_place_of(sample->tid);
    thread->is_blocked = thread->call.state == TASK_BLOCKED && sample_blocked(thread);
    if (!ran_throughout)
        clock_thread_delay_ns(sample->tid, &thread->delay_ns);
    thread->unsampled_ns += ran_ns;
    keep_timer_right(thread, sample->place);
    sample->blocked = false;
    if (thread->refused && ran_ns && sampler.now_ns - thread->first_seen_ns > YOUNG_MS * NS_PER_MS)
        add_unknown(*sample, "(cannot be interrupted)", ran_ns);
    return saturating_sub(thread->delay_ns, delay_before_ns);
}

static void look_at(struct watched *thread)
{
    struct sample *sample = &thread->sample;
    uint64_t cpu_before_ns = thread->cpu_ns, elapsed_ns = sampler.now_ns - thread->seen_ns;
    if (!sys_thread_cpu_ns(sample->tid, &thread->cpu_ns)) {
        sampler.listed_links = 0;
        return;
    }
    uint64_t ran_ns = thread->cpu_ns - cpu_before_ns;
    sample->time = clock_profile_time();
    thread->seen_ns = sampler.now_ns;
    thread->blocked_ns += (int64_t)(elapsed_ns - ran_ns);
    if (ran_ns || !thread->is_blocked)
        thread->blocked_ns -=
            (int64_t)look_again(thread, ran_ns, ran_ns > elapsed_ns - elapsed_ns / 64);

    /* What has gathered while it was never found blocked was spent in briefer waits than this. */
    int64_t most_ns = (int64_t)MAX(elapsed_ns, MOST_ROUNDS_IN_SAMPLE * ROUND_MS * NS_PER_MS);
    thread->blocked_ns = MAX(MIN(thread->blocked_ns, most_ns), -most_ns);
    sample->weight_ns = (uint64_t)MAX(thread->blocked_ns, 0);
    sample->blocked = true;
    if (thread->is_blocked && sampler.now_ns - thread->described_ns >= DESCRIBE_MS * NS_PER_MS) {
        wait_describe(&thread->call, sample);
        thread->described_ns = sampler.now_ns;
    }
    if (thread->is_blocked)
        add_unless_paused(sample);
    else if (thread->call.state == TASK_UNKNOWN && 2 * ran_ns < elapsed_ns)
        add_unknown(*sample, "(blocked)", sample->weight_ns);
    else
        return;
    thread->blocked_ns -= (int64_t)sample->weight_ns;
}

static void add_interruption(const struct interruption *interruption)
{
    struct watched *thread = find(interruption->tid);
    struct sample sample = {.tid = interruption->tid,
                            .place = interruption->place,
                            .time = interruption->time,
                            .weight_ns = interruption->weight_ns};
    if (thread) {
        thread->unsampled_ns = 0;
        memcpy(sample.thread_name, thread->sample.thread_name, sizeof sample.thread_name);
    }
    unwind(&interruption->snapshot, &sample);
    collector_add_sample(&sample);
}

/* Returns the time that the signals' handlers have taken, and says what is amiss. */
static uint64_t run_round(const char **fault)
{
    sampler.now_ns = clock_monotonic_ns();
    sampler.signal = __tsan_init ? 0 : interrupt_claim_signal();
    ARRAY_FOR_EACH (thread, &sampler.threads)
        if (thread->signal != sampler.signal)
            stop_timer(thread);
    if (!unwind_begin_round()) {
        *fault = "there is no memory";
        return 0;
    }
    uint64_t handlers_ns = interrupt_drain(add_interruption);
    list_threads();
    *fault = sampler.threads.count == SIGNAL_STACKS ? "only the first 256 threads are sampled"
             : __tsan_init     ? "under ThreadSanitizer only blocked threads are sampled"
             : !sampler.signal ? "the program uses SIGURG, so only blocked threads are sampled"
                               : NULL;
    ARRAY_FOR_EACH (thread, &sampler.threads)
        look_at(thread);
    return handlers_ns;
}

/* With many busy threads, each is sampled less often. */
static void adapt_period(uint64_t took_ns, uint64_t elapsed_ns)
{
    uint64_t percent = 100 * took_ns / elapsed_ns;
    if (percent > MOST_LOAD_PERCENT && sampler.period_ns < MOST_PERIOD_MS * NS_PER_MS)
        sampler.period_ns *= 2;
    else if (percent < MOST_LOAD_PERCENT / 4 && sampler.period_ns > LEAST_PERIOD_MS * NS_PER_MS)
        sampler.period_ns /= 2;
}

static void run_rounds(void)
{
    uint64_t cpu_ns = 0, second_ns = clock_monotonic_ns(), second_cpu_ns = clock_thread_cpu_ns();
    for (uint64_t round = 0, usual_ns = 0;; round++) {
        uint32_t count = event_count(&sampler.wake);
        bool last = LOAD(sampler.control->stop);
        const char *fault;
        elfutils_set_busy(true);
        uint64_t handlers_ns = run_round(&fault), before_ns = cpu_ns;
        elfutils_set_busy(false);
        cpu_ns = clock_thread_cpu_ns();
        collector_set_sampling(!last, fault, cpu_ns - before_ns + handlers_ns);
        if (last)
            return;
        if (sampler.now_ns - second_ns >= NS_PER_S) {
            adapt_period(cpu_ns - second_cpu_ns, sampler.now_ns - second_ns);
            sampler.listed_links = 0;
            second_ns = sampler.now_ns;
            second_cpu_ns = cpu_ns;
        }
        /* At uneven times, to fall in step with no loop. Reading a module's symbols is rare. */
        usual_ns += MIN(cpu_ns - before_ns, 2 * usual_ns + NS_PER_MS) / 8 - usual_ns / 8;
        uint64_t rest_ns = MAX(ROUND_MS * NS_PER_MS, usual_ns * (100 / MOST_LOAD_PERCENT - 1));
        event_wait(&sampler.wake, count,
                   clock_monotonic_ns() + rest_ns / 2 + hash_number(round, cpu_ns) % rest_ns);
    }
}

void sampler_run(struct sampler_control *control)
{
    struct task_status own;
    elfutils_set_busy(true);
    const char *fault = task_read_status((uint32_t)syscall(SYS_gettid), &own)
                            ? elfutils_load()
                            : "/proc cannot be read";
    elfutils_set_busy(false);
    sampler.snapshot = fault ? NULL : heap_resize(NULL, 1, sizeof *sampler.snapshot);
    if (sampler.snapshot) {
        sampler.control = control;
        sampler.listed_links = 0;
        sampler.own_filters = own.seccomp_filters;
        sampler.period_ns = LEAST_PERIOD_MS * NS_PER_MS;
        STORE(signal_stacks_wanted, true);
        run_rounds();
        STORE(signal_stacks_wanted, false);
        ARRAY_FOR_EACH (thread, &sampler.threads) {
            stop_timer(thread);
            collector_forget_samples(thread->sample.tid);
        }
        interrupt_release_signal();
        array_free(&sampler.threads);
        heap_free(sampler.snapshot);
        elfutils_set_busy(true);
        modules_close();
        elfutils_set_busy(false);
    }
    collector_set_sampling(false, fault || sampler.snapshot ? fault : "there is no memory", 0);
    STORE_RELEASE(control->finished, true);
}
