/* Which of a run's readings and summaries are kept. Counters are cumulative, so two samples merge
 * when the reading between them is dropped. Each stretch of a run keeps only its last, and
 * stretches widen with age. So the result does not depend on the order in which summaries came. */
#pragma once

#include "viewer/store/run_age.h"

enum thinned_table {
    TABLE_READINGS,
    TABLE_SUMMARIES,
    THINNED_TABLE_COUNT,
};

enum {
    ROLL_UP_FIRST_AGE_S = 3600, /* all samples and slow frames stay this long */
    ROLL_UP_WORST_FRAMES = 100, /* and so many slow frames stay for good */
    ROLL_UP_WORST_TIMELINES = 20,
    ROLL_UP_LATEST_TIMELINES = 32,
};

/* Parts of queries: slow frames with their facts, if they have any; what makes each slow; and the
 * frames of run ?1 with the worst first, where the program's own come before the machine's. */
#define SLOW_FRAMES " FROM slow_frames LEFT JOIN slow_frame_facts ON slow_frame = id"
#define SLOW_MS "iif(usual_length_ms IS NULL, work_ms, length_ms)"
#define WORST_FRAMES_FIRST \
    SLOW_FRAMES " WHERE run = ?1 ORDER BY ifnull(disturbed, 0), " SLOW_MS " DESC, number"

/* Whether a row is to be kept. If so, the one that it supersedes has been deleted. */
bool roll_up_admit(struct store *store, enum thinned_table table, const struct run_age *age,
                   int64_t second, uint64_t sequence);

/* Drops what has aged out of one run. Returns how many rows that was. */
size_t roll_up_run(struct store *store, const struct run_age *age);

/* The same for runs that no longer send, a fraction of a second's work at a time. True if there
 * is more to do. */
bool roll_up_ended_runs(struct store *store);
