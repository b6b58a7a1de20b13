/* Scratch memory for cJSON while a summary is decoded. Its tree has a node for every number and is
 * freed at once, which through malloc takes over a third of the time. */
#pragma once

/* Between these two, on one thread at a time. Nothing that cJSON makes there may be kept. */
void scratch_begin(void);
void scratch_end(void);
