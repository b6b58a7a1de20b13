/* Starts and stops the sampler's thread, as it is wanted. For the publisher. */
#pragma once

#include <stdbool.h>

/* It never waits. One that could not start is tried again only once it has not been wanted. */
void sampling_want(bool wanted);

bool sampling_is_on(void);

/* Waits a moment for its last samples; with `wait`, until it has ended. */
void sampling_finish(bool wait);

void sampling_after_fork(void);
