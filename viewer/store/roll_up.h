/* Which of a run's moments are kept. Counters are cumulative, so merging two samples is dropping
 * the moment between them: each stretch of a run keeps only its last, and stretches widen with age.
 * What is kept thus depends on what was heard, not on the order or on how often. */
#pragma once

#include "viewer/store/sql.h"

/* A run's age, in seconds since its start. */
struct run_age {
    int64_t run;
    int64_t last_second; /* of its latest summary */
    int64_t now_second;  /* of the latest summary of any run of its program */
};

enum moment_table {
    MOMENT_READINGS,
    MOMENT_SUMMARIES,
    MOMENT_TABLE_COUNT,
};

enum {
    ROLL_UP_FIRST_AGE_S = 3600, /* all samples and slow frames stay this long */
    ROLL_UP_WORST_FRAMES = 100, /* and so many slow frames stay for good */
    ROLL_UP_EVERY_S = 64,
};

/* The second in which a summary counts, from 1. */
int64_t roll_up_second(double uptime_ms);

struct run_age roll_up_age(struct store *store, int64_t run);

/* Whether a moment is to be kept. If so, the one that it supersedes has been deleted. */
bool roll_up_admit(struct store *store, enum moment_table table, const struct run_age *age,
                   int64_t second, uint64_t sequence);

/* Drops what has aged out of one run. Returns how many moments that was. */
size_t roll_up_run(struct store *store, const struct run_age *age);

/* The same for runs that no longer send, a fraction of a second's work at a time. True if there
 * is more to do. */
bool roll_up_ended_runs(struct store *store);
