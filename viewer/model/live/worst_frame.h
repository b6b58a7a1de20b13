/* A loop's worst frame as the viewer shows it, and which of the kept slow frames that is. */
#pragma once

#include "protocol/figures.h"

struct worst_frame {
    double ms;                             /* NaN if no frame ended */
    bool by_length;                        /* else it is that with the most work */
    const struct summary_slow_frame *kept; /* NULL if it is not among them */
};

/* By length for requests, and for a loop that had a frame slow by length in this span. */
struct worst_frame worst_frame(const struct summary *summary, uint32_t thread, enum span span);

/* The same, but never by length. */
struct worst_frame worst_frame_by_work(const struct summary *summary, uint32_t thread,
                                       enum span span);
