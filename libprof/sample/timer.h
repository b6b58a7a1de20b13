/* Decides whether a thread may get the sampler's signal, and starts or stops its timer. For the
 * sampler's thread. */
#pragma once

#include "libprof/sample/interrupt.h"
#include "libprof/sample/task.h"

enum {
    ROUND_MS = 10,       /* between two looks at a thread, on average */
    LEAST_PERIOD_MS = 4, /* the kernel's tick is seldom finer */
};

/* What holds for all threads in one round. */
struct round {
    uint64_t now_ns, period_ns;
    int signal; /* 0 if there is none to be had */
};

/* What the sampler has just found of one. */
struct look {
    uint64_t cpu_ns;
    struct task_call call;
    bool is_blocked; /* and has been since `cpu_ns` was read */
    struct sample_scope scope;
};

struct thread_timer {
    struct interrupt_target target;
    struct interrupt_timer *running; /* or NULL */
    bool refused;                    /* the thread must not be signalled */
    enum {
        PERF_OFF,
        PERF_RUNNING,
        PERF_REFUSED, /* it is not tried again */
    } perf;
    uint64_t unsampled_ns; /* its CPU time since its last signal */

    uint64_t first_seen_ns, status_ns;
    struct task_status status; /* as of then */
    uint64_t status_cpu_ns;    /* just after that was read */
    bool was_busy;             /* at that reading: see read_status */
    unsigned busy_readings;    /* since its mask last changed */
    uint64_t masked_from_ns;   /* its CPU time when first found to block the signal; else 0 */
};

/* Call it when the thread has run. */
void thread_timer_update(struct thread_timer *timer, const struct round *round,
                         const struct look *look);

/* For a thread with a timer, whose work has proved to keep step with the tick. */
void thread_timer_add_perf(struct thread_timer *timer);

void thread_timer_stop(struct thread_timer *timer);

/* Whether it will get no signal, as opposed to not yet. */
bool thread_timer_is_refused(const struct thread_timer *timer, const struct round *round);
