/* Samples running threads, by a timer on each one's CPU clock. The kernel raises its signal only as
 * the thread returns to the program, so it interrupts no system call. */
#pragma once

#include "libprof/sample/snapshot.h"

#include <signal.h>

/* What the signal's handler needs to know of a thread. It asks the kernel nothing, since the thread
 * may at any time put itself under a seccomp filter. */
struct interrupt_target {
    uint32_t tid;
    uint64_t period_ns;
    struct own_stack stack;
    stack_t signal_stack; /* for it to keep, if it has none */
};

/* What the signal's handler leaves. */
struct interruption {
    uint32_t tid;
    struct sample_scope scope;
    uint64_t time, weight_ns; /* profile time; the CPU time that it stands for */
    bool by_perf;
    struct snapshot snapshot;
};

/* The rest is for the sampler's thread. This sees that we have a signal which is ignored by default
 * and which the program does not use, and returns it; or 0. Timers of another must be stopped. */
int interrupt_claim_signal(void);

/* Once no timer is left. */
void interrupt_release_signal(void);

/* Forgets any of ours that a thread has blocked, which sigwait or a signalfd might come upon. */
void interrupt_discard_pending(void);

/* NULL if it cannot be started. */
struct interrupt_timer *interrupt_start_timer(const struct interrupt_target *target);
void interrupt_stop_timer(struct interrupt_timer *timer);

/* From now it also samples by perf_timer.h, until it is stopped. False if it cannot. */
bool interrupt_add_perf_timer(struct interrupt_timer *timer);

/* For when no call is safe: timers and handler stay for good, but do nothing. */
void interrupt_abandon(void);

/* Calls `use` for each that has come, and returns the time that the handlers took. */
uint64_t interrupt_drain(void (*use)(const struct interruption *));

void interrupt_after_fork(void);
