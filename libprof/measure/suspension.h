/* How many requests are suspended in a scope, and since when.
 *
 * One word holds their number and, above that, the sum of their starting times. A thread adds to
 * its context's as it suspends one, and any other takes that from its own as it resumes it. So only
 * the sum of all the words of a path has a meaning. */
#pragma once

#include "libprof/measure/context.h"

enum {
    SUSPENDED_BITS = 20 /* of the number; and a time leaves out so many of its ticks' */
};

/* `since` is the profile time, here and below. */
static inline uint64_t suspension_word(uint64_t since)
{
    return since >> SUSPENDED_BITS << SUSPENDED_BITS | 1;
}

/* For one that ends where the calling thread has no context of this path. */
void suspension_end_elsewhere(const struct symbol *path, uint64_t since);

struct open_suspensions {
    uint64_t count, mean_age; /* ticks */
};

/* Takes the sum of the words in the path's contexts. */
struct open_suspensions suspensions_open(const struct symbol *path, uint64_t words, uint64_t now);

void suspensions_after_fork(void);
