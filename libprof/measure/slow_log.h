/* The latest and the worst slow frames: of one thread, or of the process. Times are in ticks
 * until a summary is built, when the counter's rate is known better. */
#pragma once

#include "libprof/measure/tag.h"

enum {
    SLOW_LATEST = 16,
    SLOW_KEPT = 2 * SLOW_LATEST,
    BLAMES_KEPT = 8,
};

/* The paths that most passed their usual self time, the largest excess first. */
struct blames {
    uint64_t count;
    struct blame {
        const struct symbol *path;
        uint64_t self, usual;
    } items[BLAMES_KEPT];
};

struct slow_frame {
    uint64_t id, monotonic_ns;
    uint64_t length, work, usual_work, cpu_ns;
    uint32_t group; /* filled in by the collector */
    struct tag_set tags;
    struct blames blames;
};

struct slow_log {
    uint64_t count;
    struct slow_frame frames[SLOW_KEPT + 1]; /* by id; the last place is room to work in */
};

void blames_offer(struct blames *blames, struct blame blame);

/* A frame that it has already changes nothing. */
void slow_log_offer(struct slow_log *log, const struct slow_frame *frame);
