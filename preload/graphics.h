/* The functions of SDL, GLX and EGL that this library wraps. */
#pragma once

#include <stdbool.h>

bool graphics_has(const char *name);

/* What to give a program that has looked up `name` and got `real`, which may be NULL. */
void *graphics_wrap(const char *name, void *real);
