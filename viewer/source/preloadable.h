/* Whether the system would preload our library into a program. */
#pragma once

/* Why not, as words that follow the program's name; NULL if nothing is known to prevent it. A
 * script passes: what it starts may well be profiled, and its own mode bits do nothing. */
const char *preload_obstacle(const char *path);
