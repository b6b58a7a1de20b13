/* Whether the dynamic linker may have put other code at an address since a sample was taken. For
 * the sampler's thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void linker_begin_round(void);

/* Whether anything has been loaded or unloaded since the round before this one began. A sample is
 * no older than that. */
bool linker_has_changed(void);

/* Whether it has loaded what is there, and so would know of a change. */
bool linker_has_loaded(uint64_t address);

/* How many of these, from the first, surely have the code that they had then. */
size_t linker_count_unchanged(const uint64_t *addresses, size_t count);

void linker_after_fork(void);
