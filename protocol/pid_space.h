/* Tells whether a pid in a summary means anything here. */
#pragma once

#include <stdint.h>

/* Stands for this boot of this kernel and this pid namespace, in under 53 bits. 0 if unknown. */
uint64_t pid_space_read(void);
