/* Frames shorter than the kernel's tick, and frames that keep step with it. */
#include "tests/host/compute.h"
#include "tests/host/filter.h"

#include <linux/perf_event.h>

NAMED static void early(void)
{
    COMPUTE_US(1130);
}

NAMED static void late(void)
{
    COMPUTE_US(1131);
}

SCENARIO(has_short_frames)
{
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (int frame = 0; frame < 1000; frame++) {
        prof_frame();
        PROF_BEGIN("/Tick");
        early();
        late();
        PROF_END();
        PROF_IDLE("/Rest");
        long ns = next.tv_nsec + 5123456;
        next = (struct timespec){next.tv_sec + ns / 1000000000, ns % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}

/* It watches the clock, as a sleep would end at any time on a busy machine. */
static void await_part_of_tick(void)
{
    struct timespec tick, now;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec * 1000000000 + now.tv_nsec) % tick.tv_nsec * 16 / tick.tv_nsec != 10);
}

static void tick_in_step(bool marks_frames)
{
    PROF_BEGIN("/Rest");
    CHECK(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
    await_part_of_tick();
    PROF_END();
    if (marks_frames)
        prof_frame();
    PROF_SCOPE("/Tick");
    early();
    late();
}

static void *work_in_step(void *marks_frames)
{
    for (;;)
        tick_in_step(marks_frames);
    return NULL;
}

/* It starts anew under a filter such as systemd's. */
static void keep_step_without_perf(const char *name, void *marks_frames)
{
    if (!getenv("IS_FILTERED")) {
        filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
        setenv("IS_FILTERED", "1", true);
        CHECK(execl("/proc/self/exe", "host", name, NULL) == 0);
    }
    start_profiling();
    pthread_create(&(pthread_t){0}, NULL, work_in_step, marks_frames);
    await_line("held");
}

SCENARIO(has_frames_in_step)
{
    keep_step_without_perf(__func__, &(bool){true});
}

SCENARIO(has_a_worker_in_step)
{
    keep_step_without_perf(__func__, NULL);
}

SCENARIO(has_frames_in_step_and_perf)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = true};
    int file = status_of("Seccomp") ? -1 : (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    skip_if(file < 0, "perf_event_open is not allowed");
    close(file);
    start_profiling();
    pthread_create(&(pthread_t){0}, NULL, work_in_step, &(bool){true});
    await_line("held");
}
