/* Makes the lines that are published. This can take long, so the keeper does it for the publisher,
 * which must stay free to close its socket for a fork. */
#pragma once

#include "protocol/containers/text.h"

struct order {
    bool window_only; /* begin a new window, and make no line */
    bool last;
    uint64_t pid_space;
    uint64_t publisher_cpu_ns; /* since its order before this one */
    struct text line;          /* the answer; empty when memory runs out */
};

/* A new run begins, on the thread that will compose for it. */
void composer_start(void);

void composer_fill(struct order *order);
