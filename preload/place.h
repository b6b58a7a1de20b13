/* What stands for an event loop, by which the library tells loops apart. */
#pragma once

#include <stdint.h>

/* For the calling thread's loop, which waits from this address with this stack pointer. */
const void *place_of_loop(const void *from, uintptr_t stack);
