/* Stands in for clock_source.c, the library's heap and the publisher. */
#ifndef PROF_FAKE_CLOCK_
#define PROF_FAKE_CLOCK_ /* as in the core that it is linked with */
#endif
#include "tests/library/fake_machine.h"

#include "libprof/base/clock.h"
#include "libprof/base/heap.h"
#include "libprof/collect/fit.h"
#include "libprof/lifecycle.h"
#include "libprof/publish/background.h"
#include "libprof/publish/host.h"
#include "protocol/codec.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    TICKS_PER_NS = 2
};

static uint64_t now_ns = 5000 * MS, jumped_ns;
static __thread uint64_t cpu_ns;
static uint64_t delay_ns;
static uint32_t delayed_tid;
__thread struct interruptions machine_interruptions;
__thread uint64_t machine_cpu_readings;
enum summary_use machine_summary_use = USE_WHOLE;
bool machine_publisher_is_late;
uint64_t machine_reading_ns, machine_counter_step = 1;
void (*machine_after_reading)(void);

/* The library times a few of its own calls between two of these. That takes no time. */
static bool timing_itself;

void clock_wait_for_instructions(void)
{
    if (machine_reading_ns)
        timing_itself = !timing_itself;
}

uint64_t clock_counter(void)
{
    uint64_t ticks = (now_ns + jumped_ns) * TICKS_PER_NS;
    if (machine_reading_ns && !timing_itself)
        now_ns += machine_reading_ns;
    if (machine_after_reading)
        machine_after_reading();
    return ticks - ticks % machine_counter_step;
}

const char *clock_steady_counter(void)
{
    return "fake";
}

/* Calibration waits for time to pass, so until it is done, reading the clock takes some. */
uint64_t clock_monotonic_ns(void)
{
    if (clock_facts.name)
        return now_ns;
    now_ns += 2;
    return now_ns - 1;
}

uint64_t clock_thread_cpu_ns(void)
{
    machine_cpu_readings++;
    return cpu_ns;
}

struct interruptions clock_thread_interruptions(void)
{
    return machine_interruptions;
}

bool clock_thread_delay_ns(uint32_t tid, uint64_t *ns)
{
    *ns = tid == delayed_tid ? delay_ns : 0;
    return true;
}

uint64_t clock_unix_ms(void)
{
    return now_ns / MS;
}

void background_start(void)
{
}

void background_stop(enum stop_reason reason)
{
    (void)reason;
}

bool host_is_single_threaded(void)
{
    return false;
}

void heap_after_fork(void)
{
}

void background_after_fork(void)
{
}

/* The publisher is woken by a slow frame, and gets to it as soon as time passes. */
static void pass(uint64_t ns)
{
    lifecycle_prepare();
    if (!machine_publisher_is_late && !collector_listen())
        collector_examine();
    now_ns += ns;
}

void machine_sleep(uint64_t ns)
{
    pass(ns);
    machine_interruptions.sleeps++;
}

void machine_work(uint64_t ns)
{
    pass(ns);
    cpu_ns += ns;
}

void machine_preempt(uint64_t ns)
{
    pass(ns);
    machine_interruptions.preemptions++;
    delayed_tid = (uint32_t)gettid();
    delay_ns += ns;
}

void machine_stop(uint64_t ns)
{
    machine_sleep(ns);
    collector_note_stop(now_ns - ns, now_ns);
}

void machine_jump(int64_t ns)
{
    jumped_ns += (uint64_t)ns;
}

static const struct figures *publish(struct figures_request request)
{
    static struct figures figures;
    static struct summary *read;
    static uint32_t most_contexts = NO_INDEX;
    struct text json = {0}, error = {0};
    struct summary *sent = collector_summarize(machine_summary_use);
    assert_true(sent && fit_encode(sent, &most_contexts, &json));
    summary_free(sent);
    summary_free(read);
    read = summary_decode(text_string(&json), text_length(&json), &error);
    assert_string_equal(text_string(&error), "");
    text_free(&json);
    assert_true(figures_compute(&figures, read, request));
    return &figures;
}

const struct figures *machine_publish(void)
{
    return publish(FIGURES_DEFAULT);
}

const struct figures *machine_publish_functions(void)
{
    return publish((struct figures_request){TREE_PATHS, NO_INDEX, HALF_CUT, true});
}

const struct row *machine_row(const struct figures *figures, const char *path)
{
    uint32_t row = figures->first_row;
    for (const char *part = path + 1; row != NO_INDEX;) {
        const struct row *candidate = &figures->rows.items[row];
        size_t length = strcspn(part, "/");
        if (strlen(candidate->name) != length || strncmp(candidate->name, part, length) != 0) {
            row = candidate->next_sibling;
            continue;
        }
        if (!part[length])
            return candidate;
        part += length + 1;
        row = candidate->first_child;
    }
    fail_msg("no row for %s", path);
    abort();
}

const struct summary_call *machine_call(const struct summary_slow_frame *frame, size_t lane,
                                        const char *name)
{
    assert_true(lane < frame->detail.lanes.count);
    ARRAY_FOR_EACH (call, &frame->detail.lanes.items[lane].calls)
        if (strcmp(frame->detail.names.items[call->name], name) == 0)
            return call;
    fail_msg("lane %zu has no %s", lane, name);
    abort();
}

void machine_run_in_child(void (*test)(void *), void *argument)
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        unsetenv("PROF_ENABLE");
        unsetenv("PROF_SLOW_MS");
        test(argument);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
