/* The thread that samples call stacks: its start and end, its signal, and its pace. */
#include "libprof/sample/sampler.h"

#include "libprof/base/event.h"
#include "libprof/base/signal_stack.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/veto.h"
#include "libprof/collect/collector.h"
#include "libprof/sample/linker.h"
#include "libprof/sample/module.h"
#include "libprof/sample/sandbox.h"
#include "libprof/sample/unwind.h"
#include "libprof/sample/watch.h"

#include <sys/param.h>

/* Present in a program built with ThreadSanitizer, which holds signals back until later. */
extern void __tsan_init(void) __attribute__((weak));

#define NO_MEMORY "there is no memory"

enum {
    MOST_PERIOD_MS = 256,
    MOST_LOAD_PERCENT = 20, /* of a core */
};

static struct sampler {
    struct event wake;
    struct round round;
} sampler;

void sampler_after_fork(void)
{
    memset(&sampler, 0, sizeof sampler);
    interrupt_after_fork();
    signal_stacks_after_fork();
    elfutils_after_fork();
    linker_after_fork();
    modules_after_fork();
    veto_sampler_ends();
}

void sampler_wake(void)
{
    event_signal(&sampler.wake);
}

/* Returns why running threads cannot have a signal; or NULL. */
static const char *claim_signal(void)
{
    const char *fault =
        __tsan_init ? "under ThreadSanitizer only blocked threads are sampled"
        : !signal_stacks_have_room()
            ? "a thread has a signal stack of under 8 KB, so only blocked threads are sampled"
            : NULL;
    int signal = fault ? 0 : interrupt_claim_signal();
    if (signal != sampler.round.signal)
        watch_stop_timers();
    if (fault && sampler.round.signal)
        interrupt_release_signal();
    STORE(signal_stacks_wanted, signal != 0);
    sampler.round.signal = signal;
    return fault || signal ? fault : "the program uses SIGURG, so only blocked threads are sampled";
}

/* Returns the time that the signals' handlers have taken, and sets `fault`, or clears it. */
static uint64_t run_round(const char **fault)
{
    sampler.round.now_ns = clock_monotonic_ns();
    *fault = claim_signal();
    linker_begin_round();
    if (!unwind_begin_round()) {
        *fault = NO_MEMORY;
        return 0;
    }
    uint64_t handlers_ns = watch_round(&sampler.round);
    if (watch_is_full())
        *fault = "only the first 256 threads are sampled";
    return handlers_ns;
}

/* With many busy threads, each is sampled less often. */
static void adapt_period(uint64_t took_ns, uint64_t elapsed_ns)
{
    uint64_t percent = 100 * took_ns / elapsed_ns;
    if (percent > MOST_LOAD_PERCENT && sampler.round.period_ns < MOST_PERIOD_MS * NS_PER_MS)
        sampler.round.period_ns *= 2;
    else if (percent < MOST_LOAD_PERCENT / 4 &&
             sampler.round.period_ns > LEAST_PERIOD_MS * NS_PER_MS)
        sampler.round.period_ns /= 2;
}

/* Returns NULL when it is told to stop, or why it cannot go on. The last round's fault
 * stays in the summaries, as its samples do. */
static const char *run_rounds(const struct sampler_control *control)
{
    sampler.round = (struct round){.period_ns = LEAST_PERIOD_MS * NS_PER_MS};
    uint64_t cpu_ns = 0, second_ns = clock_monotonic_ns(), second_cpu_ns = clock_thread_cpu_ns();
    for (uint64_t turn = 0, usual_ns = 0;; turn++) {
        uint32_t count = event_count(&sampler.wake);
        bool last = LOAD_ACQUIRE(control->stop);
        const char *fault = sandbox_fault();
        if (fault) {
            interrupt_abandon();
            return fault;
        }
        if (veto_reason())
            return veto_reason();
        elfutils_set_busy(true);
        uint64_t handlers_ns = run_round(&fault), before_ns = cpu_ns;
        elfutils_set_busy(false);
        cpu_ns = clock_thread_cpu_ns();
        collector_set_sampling(!last, fault, cpu_ns - before_ns + handlers_ns);
        if (last)
            return NULL;
        if (sampler.round.now_ns - second_ns >= NS_PER_S) {
            adapt_period(cpu_ns - second_cpu_ns, sampler.round.now_ns - second_ns);
            sandbox_check_memory();
            second_ns = sampler.round.now_ns;
            second_cpu_ns = cpu_ns;
        }
        /* At uneven times, to fall in step with no loop. Reading a module's symbols is rare. */
        usual_ns += MIN(cpu_ns - before_ns, 2 * usual_ns + NS_PER_MS) / 8 - usual_ns / 8;
        uint64_t rest_ns = MAX(ROUND_MS * NS_PER_MS, usual_ns * (100 / MOST_LOAD_PERCENT - 1));
        event_wait(&sampler.wake, count,
                   clock_monotonic_ns() + rest_ns / 2 + hash_number(turn, cpu_ns) % rest_ns);
    }
}

static const char *prepare(const struct sampler_control *control)
{
    if (!task_read_status(sys_gettid(), &(struct task_status){0}))
        return "/proc cannot be read";
    const char *fault = sandbox_try_calls();
    elfutils_set_busy(true);
    fault = fault ? fault : elfutils_load();
    elfutils_set_busy(false);
    return fault || watch_start(control->is_ours) ? fault : NO_MEMORY;
}

static void clean_up(bool keep_stacks)
{
    watch_end(keep_stacks);
    interrupt_release_signal();
    STORE_RELEASE(signal_stacks_wanted, false);
    elfutils_set_busy(true);
    modules_close();
    elfutils_set_busy(false);
}

void sampler_run(struct sampler_control *control)
{
    const char *fault = prepare(control);
    if (!fault) {
        fault = run_rounds(control);
        clean_up(!fault && LOAD(control->keep_stacks));
    }
    if (fault)
        collector_set_sampling(false, fault, 0);
    veto_sampler_ends();
    STORE_RELEASE(control->finished, true);
}
