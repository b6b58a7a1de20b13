/* Tells how much of a frame's work a thread spent on the CPU. Times are in ticks unless named. */
#pragma once

#include "libprof/base/clock.h"
#include "libprof/measure/context.h"

/* The share of some kind of time that is spent on the CPU, as fading sums. */
struct cpu_share {
    uint64_t ns, cpu_ns;
};

struct cpu_meter {
    const struct context_tree *tree;
    uint64_t cpu_ns; /* the thread's CPU time at the last reading */

    /* The frames since then. `deviation` is how far their work was from the usual, summed. */
    uint64_t length, work, deviation;
    unsigned frames, most_frames;

    struct cpu_share of_work, of_idling; /* idle scopes may sleep or spin */

    /* These are read less often still. */
    struct interruptions interruptions;
    uint64_t interruptions_age;
    struct counts idling;
    uint64_t usual_faults, usual_faults_age; /* minor ones, between the two readings before */
    bool slept_before_start;                 /* any thread that has had this meter */
};

/* Or an ended request. */
struct ended_frame {
    uint64_t start, end; /* profile time */
    uint64_t length, work, usual_length, usual_work;
    bool repeats_request; /* see summary_slow_frame */
    uint64_t idle_calls;  /* of its thread, which the sleeps below may have been in */
    uint64_t cpu_ns;
    struct interruptions interruptions; /* in it, or shortly before; minor faults above the usual */
};

/* More often than its idle scopes can account for. */
static inline bool frame_slept_in_work(const struct ended_frame *frame)
{
    return frame->interruptions.sleeps > frame->idle_calls;
}

void cpu_meter_start(struct cpu_meter *meter, const struct context_tree *tree);

/* Starts it anew, for another thread that is at most so old. True if that took system calls. */
bool cpu_meter_adopt(struct cpu_meter *meter, uint64_t age);

/* Call it for every frame, with the time since the one before. If `wanted`, it fills in the frame's
 * last three members. */
void cpu_meter_add(struct cpu_meter *meter, struct ended_frame *frame, uint64_t elapsed,
                   bool wanted);

/* Too brief to be worth a reading. */
static inline bool cpu_is_brief(uint64_t ticks)
{
    return ticks < clock_facts.ticks_per_ms / 2;
}

/* The rest is for a fiber's turn on the calling thread, which is only a part of a frame or request.
 * One reading serves for as long as a brief frame is. `now` is profile time. */
struct turn_reading {
    uint64_t at; /* 0 if there is none */
    uint64_t cpu_ns;
    struct interruptions interruptions;
};

struct cpu_use {
    uint64_t ns;
    struct interruptions interruptions;
};

void cpu_turn_read(struct turn_reading *reading, uint64_t now);

static inline void cpu_turn_start(struct turn_reading *reading, uint64_t now)
{
    if (!reading->at || !cpu_is_brief(now - reading->at))
        cpu_turn_read(reading, now);
}

/* A turn that is brief, or has no reading, is taken to compute. */
struct cpu_use cpu_turn_end(struct turn_reading *reading, uint64_t now, uint64_t work);
