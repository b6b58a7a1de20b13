/* Ends one frame and begins the next. */
#pragma once

#include <stdbool.h>

/* `place` is where in the program's code the mark is made. */
void frame_mark(const void *place);

/* What prof_frame_named and prof_frame_guessed do: see prof_enabled.h. */
void frame_mark_named(const void *name, unsigned edges);
void frame_mark_guessed(const void *place);
void frame_stop_guessing(void);

/* The calling thread is ending. In a loop that moves, its turn since its last mark is a frame. */
void frame_end_thread(void);

/* Whether any thread has made a mark that was not guessed. */
bool frame_program_marks(void);
