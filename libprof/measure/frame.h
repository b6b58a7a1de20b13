/* Ends one frame and begins the next. */
#pragma once

/* `place` is where in the program's code the mark is made. */
void frame_mark(const void *place);
