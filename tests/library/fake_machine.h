/* The library's core on a clock that moves only when told to, and with no publisher. */
#pragma once

#include "libprof/base/clock_source.h"
#include "libprof/collect/collector.h"
#include "protocol/figures.h"
#include "tests/support/unit.h"

#include <prof.h>

#define US 1000ULL
#define MS 1000000ULL

/* Time passes, with the calling thread computing or asleep. */
void machine_work(uint64_t ns);
void machine_sleep(uint64_t ns);

/* The same, with it waiting for a core; and with the whole process stopped. */
void machine_preempt(uint64_t ns);
void machine_stop(uint64_t ns);

/* This thread's, for a test to add page faults to. */
extern __thread struct interruptions machine_interruptions;

/* What machine_publish makes. */
extern enum summary_use machine_summary_use;

/* If set, slow frames wait in their queue until the next summary. */
extern bool machine_publisher_is_late;

/* How long reading the counter takes: no time, unless a test says so. */
extern uint64_t machine_reading_ns;

/* If set, it is called between each reading of the counter and its use. */
extern void (*machine_after_reading)(void);

/* How many ticks the counter goes up by at a time. */
extern uint64_t machine_counter_step;

/* How often this thread's CPU time has been read. */
extern __thread uint64_t machine_cpu_readings;

/* The counter alone moves, as when the machine is suspended. */
void machine_jump(int64_t ns);

/* Ends the window as the publisher would, and returns the summary as a viewer would read it. Both
 * last until the next call. */
const struct figures *machine_publish(void);

/* The same, with rows for sampled functions. */
const struct figures *machine_publish_functions(void);

/* Fails the test if there is no such row. */
const struct row *machine_row(const struct figures *figures, const char *path);

/* The same for a call on one lane of a timeline. */
const struct summary_call *machine_call(const struct summary_slow_frame *frame, size_t lane,
                                        const char *name);

/* The library starts once in a process, so each test runs in a child. Settings are taken from the
 * environment at the first scope or call of machine_work. */
void machine_run_in_child(void (*test)(void *), void *argument);

/* Defines a cmocka test whose body runs in such a child. */
#define MACHINE_TEST(name)                         \
    static void name##_body(void *unused);         \
    static void name(void **state)                 \
    {                                              \
        machine_run_in_child(name##_body, *state); \
    }                                              \
    static void name##_body(__attribute__((unused)) void *unused)
