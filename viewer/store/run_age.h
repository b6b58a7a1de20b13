/* How old a run's samples are. Roll-up cannot be undone and any clock can be wrong, so age is only
 * the time that is known to have passed: that for which the program was recorded since. */
#pragma once

#include "viewer/store/sql.h"

/* Seconds count from the run's start. */
struct run_age {
    int64_t run;
    int64_t last_second; /* of its latest summary */
    int64_t now_second;  /* from which age counts back */
    int64_t silent_s;    /* the part of that which came after its latest summary */
};

typedef ARRAY(struct run_age) run_ages;

enum {
    RUN_AGE_STEP_S = 64 /* the least time between two roll-ups of a run */
};

/* The second in which a summary counts, from 1. */
int64_t run_second(double uptime_ms);

/* As of its latest summary or its last run_age_save, whichever came later. */
struct run_age run_age_load(struct store *store, int64_t run);
void run_age_save(struct store *store, const struct run_age *age);

/* The runs that later ones have aged enough for another roll-up. It reads every run's row. */
run_ages run_ages_due(struct store *store);
