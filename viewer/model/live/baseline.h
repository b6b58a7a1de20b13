/* What each row cost until the user took a baseline, against what it has cost since: in the rest
 * of that run, or in any other run of a program with the same name. */
#pragma once

#include "viewer/model/change/series.h"
#include "viewer/model/live/playback.h"

/* The cost of every row, in every tree and over all threads, during one stretch of one run. */
struct baseline_side {
    uint64_t process_id;
    uint64_t until; /* on the playback's axis */
    struct series_table series;
    uint64_t headline_key;
};

/* A zeroed one has not been taken. */
struct baseline {
    char *name;       /* of the program; NULL until taken */
    uint64_t time_ms; /* by the program's clock */
    struct baseline_side before, after;
};

/* Takes the run so far; or, in the run of the last baseline, the time since that. */
void baseline_take(struct baseline *baseline, const struct playback *playback,
                   const struct process_view *process);

/* Whether it has been taken, of a program with this one's name. */
bool baseline_applies(const struct baseline *baseline, const struct process_view *process);

/* Brings `after` up to the summary that `process` shows. */
void baseline_follow(struct baseline *baseline, const struct playback *playback,
                     const struct process_view *process);

struct change baseline_change(const struct baseline *baseline, enum tree_kind tree,
                              const struct row *row);

/* Of the work in each frame of the headline loop. */
struct change baseline_work_change(const struct baseline *baseline);

void baseline_clear(struct baseline *baseline);
