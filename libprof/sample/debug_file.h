/* How libdw finds a module's file, and its separate debug file. */
#pragma once

#include "libprof/sample/elfutils.h"

const Dwfl_Callbacks *debug_file_callbacks(void);
