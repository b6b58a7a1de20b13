/* What the game and the server share: a fixed-rate loop, options that count, and dice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct loop {
    uint64_t period_ns;
    uint64_t deadline_ns;
    uint64_t limit; /* 0 for a loop without end */
    uint64_t turns;
    uint64_t late_turns;
};

/* From now on SIGINT and SIGTERM end the loop, so that the program exits in good order. */
struct loop loop_start(unsigned turns_per_second, uint64_t limit);
bool loop_is_running(const struct loop *loop);

/* Ends a turn and sleeps until the next is due. After a late turn it does not hurry to catch up. */
void loop_wait(struct loop *loop);

/* The value of an option, from 1 to `most`. Anything else ends the program with a message. */
uint64_t option_count(const char *option, const char *text, uint64_t most);

/* A number below `sides`. The state is any seed. */
static inline uint32_t dice_roll(uint64_t *state, uint32_t sides)
{
    *state = *state * 6364136223846793005ULL + 1;
    return (uint32_t)((*state >> 32) * sides >> 32);
}
