/* The file that `profview run` is to become. Both functions say why when they return false. */
#pragma once

#include "protocol/containers/text.h"

/* As a shell would. The path has a slash in it. */
bool program_find(const char *name, struct text *path);

/* False if it is known that the dynamic linker would not load our library into it. */
bool program_takes_preload(const char *path);
