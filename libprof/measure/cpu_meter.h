/* Tells how much of a frame's work a thread spent on the CPU. Times are in ticks unless named. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu_meter {
    uint64_t cpu_ns;       /* the thread's CPU time at the last reading */
    uint64_t length, work; /* of the frames since then */

    /* Idle scopes may sleep or spin. Which they do is learnt from these fading sums. */
    uint64_t idle_ns, idle_cpu_ns;
};

void cpu_meter_start(struct cpu_meter *meter);

/* Call it for every frame. The result is meaningful if `wanted`. */
uint64_t cpu_meter_frame_ns(struct cpu_meter *meter, uint64_t length, uint64_t work, bool wanted);
