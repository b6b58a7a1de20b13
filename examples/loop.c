/* What the game and the server share: a fixed-rate loop, and options that count. */
#include "examples/loop.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ULL

/* A second, by a clock that is a little slow, as a display's may be. On the kernel's own, the loop
 * would keep step with its tick, and sampling would need perf_event_open: see docs/sampling.md. */
#define LOOP_SECOND_NS 1000750000ULL

/* Written by the signal handler, on whichever thread it runs. */
static atomic_bool interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = true;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

struct loop loop_start(unsigned turns_per_second, uint64_t limit)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return (struct loop){
        .period_ns = LOOP_SECOND_NS / turns_per_second,
        .deadline_ns = now_ns(),
        .limit = limit,
    };
}

bool loop_is_running(const struct loop *loop)
{
    return !interrupted && (loop->limit == 0 || loop->turns < loop->limit);
}

void loop_wait(struct loop *loop)
{
    loop->turns++;
    loop->deadline_ns += loop->period_ns;
    uint64_t now = now_ns();
    if (now > loop->deadline_ns) {
        loop->late_turns++;
        loop->deadline_ns = now;
        return;
    }
    struct timespec deadline = {
        .tv_sec = (time_t)(loop->deadline_ns / NS_PER_SECOND),
        .tv_nsec = (long)(loop->deadline_ns % NS_PER_SECOND),
    };
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

uint64_t option_count(const char *option, const char *text, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || count < 1 || count > most)
        errx(2, "%s takes a whole number from 1 to %" PRIu64 ", not '%s'", option, most, text);
    return count;
}
