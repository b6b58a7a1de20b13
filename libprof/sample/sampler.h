/* The thread that samples call stacks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sampler_control {
    bool stop;        /* the publisher's, before it signals the sampler */
    bool keep_stacks; /* set before `stop`: the last summary follows, and needs them */
    bool finished;    /* released last */
    bool (*is_ours)(int tid);
};

/* Runs until it is told to stop, or cannot go on. The collector is told why not. */
void sampler_run(struct sampler_control *control);
void sampler_wake(void);

void sampler_after_fork(void);
