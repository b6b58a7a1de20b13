/* How libdw finds a module's file, and its separate debug file. */
#pragma once

#include "libprof/sample/elfutils.h"

/* Whether a mapped file is data rather than code, by its first bytes. */
static inline bool file_is_data(const char *start, size_t bytes)
{
    return bytes >= SELFMAG && memcmp(start, ELFMAG, SELFMAG) != 0;
}

const Dwfl_Callbacks *debug_file_callbacks(void);
