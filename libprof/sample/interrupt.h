/* Samples running threads, by a timer on each one's CPU clock. The kernel raises its signal only as
 * the thread returns to the program, so it interrupts no system call. */
#pragma once

#include "libprof/sample/snapshot.h"

/* What the signal's handler leaves. */
struct interruption {
    uint32_t tid;
    struct sample_place place;
    uint64_t time, weight_ns; /* profile time; the CPU time that it stands for */
    struct snapshot snapshot;
};

/* The rest is for the sampler's thread. This sees that we have a signal which is ignored by default
 * and which the program does not use, and returns it; or 0. Timers of another must be stopped. */
int interrupt_claim_signal(void);

/* Once no timer is left. */
void interrupt_release_signal(void);

/* Forgets any of ours that a thread has blocked, which sigwait or a signalfd might come upon. */
void interrupt_discard_pending(void);

/* Returns the timer, or -1. */
int interrupt_start_timer(uint32_t tid, uint64_t period_ns);
void interrupt_stop_timer(int timer);

/* Calls `use` for each that has come, and returns the time that the handlers took. */
uint64_t interrupt_drain(void (*use)(const struct interruption *));

void interrupt_after_fork(void);
