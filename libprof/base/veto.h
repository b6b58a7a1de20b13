/* Ends sampling for good, in a process that it could harm. These may change errno. */
#pragma once

/* Returns once the sampler has left no timer or handler. The reason must last; the first stays. */
void veto_sampling(const char *reason);

/* The same, without waiting. */
void veto_set(const char *reason);

/* NULL if there is none. */
const char *veto_reason(void);

/* These bracket a sampler's life. After the first, either veto_reason has it or a veto waits. */
void veto_sampler_begins(void);
void veto_sampler_ends(void);
