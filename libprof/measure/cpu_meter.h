/* Tells how much of a frame's work a thread spent on the CPU. Times are in ticks unless named. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The share of some kind of time that is spent on the CPU, as fading sums. */
struct cpu_share {
    uint64_t ns, cpu_ns;
};

struct cpu_meter {
    uint64_t cpu_ns; /* the thread's CPU time at the last reading */

    /* The frames since then. `deviation` is how far their work was from the usual, summed. */
    uint64_t length, work, deviation;
    unsigned frames, most_frames;

    struct cpu_share of_work, of_idling; /* idle scopes may sleep or spin */
};

struct ended_frame {
    uint64_t length, work, usual_work;
    uint64_t cpu_ns;
};

void cpu_meter_start(struct cpu_meter *meter);

/* Call it for every frame. The result is meaningful if `wanted`. */
uint64_t cpu_meter_frame_ns(struct cpu_meter *meter, const struct ended_frame *frame, bool wanted);
