/* Tells how much of a frame's work a thread spent on the CPU. Its CPU time takes a system call, so
 * unless a frame is slow, it is read at most every half millisecond. */
#include "libprof/measure/cpu_meter.h"

#include "libprof/base/clock.h"

void cpu_meter_start(struct cpu_meter *meter)
{
    meter->cpu_ns = clock_thread_cpu_ns();
    meter->length = meter->work = 0;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t cpu_meter_frame_ns(struct cpu_meter *meter, uint64_t length, uint64_t work, bool wanted)
{
    meter->length += length;
    meter->work += work;
    if (!wanted && meter->length < clock_facts.ticks_per_ms / 2)
        return 0;
    uint64_t before_ns = meter->cpu_ns, all_work_ns = clock_ns(meter->work);
    uint64_t idle_ns = clock_ns(meter->length - meter->work);
    cpu_meter_start(meter);
    uint64_t cpu_ns = meter->cpu_ns - before_ns;

    uint64_t in_idle_ns =
        meter->idle_ns
            ? (uint64_t)((unsigned __int128)idle_ns * meter->idle_cpu_ns / meter->idle_ns)
            : 0;
    /* CPU time beyond the work was spent idling. A slow frame may hide that, and teaches nothing.
     */
    if (!wanted || !meter->idle_ns) {
        meter->idle_ns += idle_ns - meter->idle_ns / 16;
        meter->idle_cpu_ns +=
            smaller(saturating_sub(cpu_ns, all_work_ns), idle_ns) - meter->idle_cpu_ns / 16;
    }
    /* The brief frames before this one are taken to have been computing. */
    uint64_t work_ns = clock_ns(work);
    return smaller(saturating_sub(cpu_ns, in_idle_ns + (all_work_ns - work_ns)), work_ns);
}
