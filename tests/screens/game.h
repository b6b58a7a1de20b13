/* An imaginary game at 60 FPS with round figures, for the screen tests. */
#pragma once

#include "tests/support/fake_program.h"

/* Fills one window with 30 frames, in each of which /Step/Solve takes `solve_ms`. With
 * GAME_SOLVE_MS, a frame holds 5 ms of work. */
#define GAME_SOLVE_MS 1.0
void game_play(struct fake_program *game, double solve_ms);

/* Plays so many usual windows, and hands each to the viewer. */
void game_run(struct fake_program *game, int windows);

/* Starts one with screen_program, and fills its first window. */
struct fake_program *game_start(const char *name, uint32_t pid);

/* Another, whose frames of 26 ms each have a job of 16 ms that the main thread or a worker takes.
 */
struct fake_program *game_start_with_job(void);

/* A frame of `work_ms` that ended just now, with one path to blame, under the tag map=desert. */
struct summary_slow_frame *game_lag(struct fake_program *game, const char *path, double work_ms);

/* Opens a scope on a thread's stack, which has been quiet since. */
void game_open_scope(struct fake_program *game, const char *thread, const char *path,
                     double age_ms);

/* Adds a scope to a slow frame. It usually takes 0.5 ms, in one call. */
struct summary_blame *game_blame(struct fake_program *game, struct summary_slow_frame *frame,
                                 enum blame_role role, const char *thread, const char *path,
                                 double self_ms);

/* Add a lane to a slow frame's timeline, and a call to its last lane. */
void game_lane(struct summary_slow_frame *frame, const char *name);
struct summary_call *game_call(struct summary_slow_frame *frame, const char *name, uint32_t depth,
                               double start_ms, double length_ms);

/* A frame of 64 ms, with its detail, that waited for 56 ms of /Pathfind on worker-2. */
struct summary_slow_frame *game_lag_on_worker(struct fake_program *game);
