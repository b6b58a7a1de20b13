/* Measures what the library's calls cost the thread that makes them. */
#include "libprof/measure/cost.h"

#include "libprof/base/clock.h"
#include "libprof/measure/thread.h"
#include "protocol/containers/map.h"

#include <sys/param.h>

enum {
    /* The mean number of calls between two samples. It doubles from the first to the last, so that
     * a short run has samples too. */
    FIRST_PERIOD = 16,
    LAST_PERIOD = 2048,
    WARM_UP_CALLS = 2,
    PREEMPTED_US = 20, /* a longer sample says nothing of the others */
    MARKED_IN_US = 8,  /* contexts, at the slowest */
    FADING = 32,
};

THREAD_LOCAL int32_t cost_countdown;
uint64_t cost_of_endings;

static THREAD_LOCAL struct sampler {
    uint32_t period, warm_ups;
    uint64_t count;
    int64_t owed; /* a coarse counter makes some samples negative; they come off the next */
    uint64_t longest[COST_CALL + 1]; /* of each round, fading */
} sampler;

static uint64_t ticks_in_us(uint64_t us)
{
    return us * clock_facts.ticks_per_ms / 1000;
}

bool cost_was_preempted(uint64_t ticks)
{
    return ticks > ticks_in_us(PREEMPTED_US);
}

/* An interrupt would stand for thousands of calls. So a round counts as far longer than those
 * before it only once that has happened a few times. */
static uint64_t without_interrupt(uint64_t ticks, uint64_t *longest)
{
    ticks = MIN(ticks, 2 * *longest + ticks_in_us(1) / 2);
    *longest = MAX(ticks, *longest - *longest / FADING);
    return ticks;
}

static void add_sample(struct cost_sample *sample)
{
    uint64_t *took = sample->took;
    if (cost_was_preempted(took[COST_EMPTY] + took[COST_READ] + took[COST_CALL]))
        return;
    for (enum cost_round round = COST_EMPTY; round <= COST_CALL; round++)
        took[round] = without_interrupt(took[round], &sampler.longest[round]);
    uint64_t end = sample->begins_scope ? took[COST_READ] - took[COST_EMPTY] : 0;
    sampler.owed += (int64_t)(took[COST_CALL] - took[COST_EMPTY] + end) * sampler.period;
    if (sampler.owed > 0) {
        OWNER_ADD(thread_self->own_cost, (uint64_t)sampler.owed);
        sampler.owed = 0;
    }
}

/* It is a random number of calls away, so that it falls in step with no loop. */
static void schedule_next(uint64_t now)
{
    if (sampler.period < LAST_PERIOD)
        sampler.period = sampler.period ? 2 * sampler.period : FIRST_PERIOD;
    cost_countdown =
        (int32_t)(hash_number(sampler.count++, now) % (2 * (sampler.period - WARM_UP_CALLS) - 1));
}

/* The timing's own code is cold at first, so a sample is the last of a few calls in a row. */
static void finish_sample(struct cost_sample *sample, uint64_t now)
{
    if (sampler.warm_ups++ < WARM_UP_CALLS) {
        cost_countdown = 0;
        return;
    }
    sampler.warm_ups = 0;
    add_sample(sample);
    schedule_next(now);
}

bool cost_next_round(struct cost_sample *sample)
{
    /* A thread without counters may not have started the clock either: it only makes the call. */
    if (!sample->round && !thread_self) {
        cost_countdown = FIRST_PERIOD;
        sample->round = COST_CALL;
        return true;
    }
    if (sample->round && !sample->start)
        return false;
    uint64_t now = clock_ticks_in_order();
    sample->took[sample->round] = now - sample->start;
    if (sample->round == COST_CALL) {
        finish_sample(sample, now);
        cost_add_since(sample->entered, 1, 1);
        return false;
    }
    cost_countdown = LAST_PERIOD;
    sample->entered = sample->round ? sample->entered : now;
    sample->round++;
    sample->start = clock_ticks_in_order();
    if (sample->round == COST_READ)
        clock_ticks();
    return true;
}

void cost_add_since(uint64_t start, uint32_t contexts, unsigned times)
{
    uint64_t ticks = clock_ticks() - start;
    ticks = MIN(ticks, ticks_in_us(2 * PREEMPTED_US + contexts / MARKED_IN_US));
    if (thread_self)
        OWNER_ADD(thread_self->own_cost, ticks * times);
    else
        ATOMIC_ADD(cost_of_endings, ticks * times);
}
