/* An imaginary game at 60 FPS with noisy times, whose runs tests and benchmarks record.
 * A frame is /Step (1 ms of its own, and /Step/Solve), /Draw (2 ms), any fillers, and /Vsync. */
#pragma once

#include "tests/support/fake_program.h"
#include "tests/support/noise.h"

#define FAKE_FILLER_MS 0.05

struct fake_game {
    struct fake_program *program;
    struct summary *summary;
    struct noise noise;    /* of /Step/Solve, drawn anew each second */
    double solve_ms;       /* 3 at first */
    unsigned fillers;      /* /Filler/0 and so on */
    unsigned slow_every_s; /* 0 for no slow frames; a summary holds the latest 16 */
    bool frameless;
    double factor;
};

struct fake_game fake_game_start(const char *name, uint32_t pid);

/* Plays some windows, and returns the summary after the last, as fake_publish does. */
const char *fake_game_play(struct fake_game *game, uint64_t windows);

/* The work in a slow frame, from 20 to 120 ms, by its number. */
double fake_game_slow_ms(uint64_t number);
