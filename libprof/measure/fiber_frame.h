/* The open frame of a fiber that marks frames, as it is resumed and suspended on any thread. Times
 * are in ticks.
 *
 * A *gap* is a suspension with no scope between it and a mark. The fiber may have ended there, and
 * another have been given its address; or it may only have waited for its next turn. */
#pragma once

#include "libprof/measure/marking_fiber.h"

/* These are for the thread that runs the fiber, while it is held and charged. */
void fiber_frame_resume(struct thread *thread, struct marking_fiber *fiber, unsigned depth);
void fiber_frame_suspend(struct thread *thread, unsigned depth); /* if it runs one */

/* At a mark. The first brings the frame up to now, and says whether the fiber may have just begun.
 * The second says what was not work in the frame, and the third begins the next. */
bool fiber_frame_close(struct thread *thread, unsigned depth);
struct idle_time fiber_frame_idle(const struct marking_fiber *fiber);
void fiber_frame_open(struct thread *thread, unsigned depth);

/* Sets the fiber's `tags` to those of the frame that ends. */
void fiber_frame_take_tags(struct marking_fiber *fiber, const struct thread *thread);

/* The running fiber, which has this id, has proved to be another than the one that marked. */
void fiber_frame_disown(struct thread *thread, const void *id);

/* Its last open scope has been ended from outside, as destroying a coroutine does. */
void fiber_frame_abandon(const void *id);
