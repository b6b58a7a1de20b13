/* Whether a process of this machine is still there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Also true of a zombie, which has ended though its parent has not asked yet. */
bool pid_vanished(uint32_t pid);
