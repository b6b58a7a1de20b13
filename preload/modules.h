/* What the program and the libraries that it has loaded hold. */
#pragma once

#include <stdbool.h>

/* Whether the program itself is linked with libprof.a. */
bool modules_have_static_library(void);

/* Whether SDL, OpenGL or EGL is loaded. */
bool modules_have_graphics(void);

/* A function of a library that was loaded with RTLD_LOCAL: the one that the code at `from` was
 * linked with; for the second, failing that, any. NULL if there is none. */
void *modules_find_for_caller(const char *name, const void *from);
void *modules_find_local(const char *name, const void *from);

void modules_keep_loaded(const void *function);
bool modules_is_ours(const void *function);
