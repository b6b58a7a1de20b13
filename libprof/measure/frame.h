/* Ends one frame and begins the next. */
#pragma once

void frame_mark(void);
