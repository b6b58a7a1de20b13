/* Seccomp filters, which may kill the program for a call that only sampling makes; and limits on
 * memory, of which sampling would take too much. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a thread with so many, as task_status counts them, has gained one since the library was
 * loaded. */
bool sandbox_has_grown(uint64_t filters);

/* NULL, or why the calling thread must make no call that is only sampling's. For the publisher
 * while there is no sampler, and for the sampler. */
const char *sandbox_fault(void);

/* Vetoes sampling under such a limit. For the same threads, when there is no fault. */
void sandbox_check_memory(void);

/* Two quick checks for the moment before such a call: whether the calling thread has a filter,
 * though the process began with none; and whether it may have one on top of those that it began
 * with. Safe in a signal handler, but they may change errno. */
bool sandbox_has_appeared(void);
bool sandbox_may_have_grown(void);

/* Whether the calling thread has no filter at all. */
bool sandbox_is_absent(void);

/* NULL, or what an inherited filter forbids. For the sampler, before it does anything else. */
const char *sandbox_try_calls(void);
