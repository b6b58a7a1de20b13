/* The program's code: which function an address lies in. For the sampler's thread. */
#pragma once

#include "libprof/sample/function_table.h"

/* Call it before each round of samples. NULL if there is no memory; otherwise it lasts until the
 * next call. */
Dwfl *modules_begin_round(const Dwfl_Thread_Callbacks *callbacks);

/* NULL if the address is in no file's code. It lasts until the next round, or rescan. */
struct function *modules_find(uint64_t address);

/* Reads the list of modules again, unless that has lately been in vain, as it is for generated
 * code. Returns whether the address is now in one. */
bool modules_rescan(uint64_t address);

/* Whether one has been unloaded, or replaced. The next round reads it anew. */
bool modules_are_stale(void);

/* Whether the unwind data says that this function, at this address, has no caller. */
bool modules_is_outermost(struct function *function, uint64_t address);

void modules_close(void);
void modules_after_fork(void);
