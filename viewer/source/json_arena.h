/* An arena for cJSON while a summary is decoded. Its tree has a node for every number and is
 * freed at once, which through malloc takes over a third of the time. */
#pragma once

/* cJSON allocates from it between these two calls, on one thread at a time. Nothing that it makes
 * there may be kept. */
void json_arena_begin(void);
void json_arena_end(void);
