/* The one search for shifts, over a chain of runs that follow each other. It takes a sample at a
 * time, so `record` can run it as samples come, and `changes` on those that are stored. */
#pragma once

#include "viewer/model/change/load_log.h"
#include "viewer/model/change/series.h"
#include "viewer/model/change/shift_finder.h"
#include "viewer/model/run_group.h"

enum {
    SEARCH_SCALES = 16 /* samples merged to 1 s, 4 s, 16 s and so on */
};

/* A shift as it is reported. The strings are borrowed. */
struct scope_shift {
    const char *program, *path, *host, *build;
    const char *earlier_host, *earlier_build; /* each is NULL unless it changed here */
    int64_t time_ms;
    double before_ms, after_ms;
    enum cost_unit unit;
};

struct shift_listener {
    void (*take)(void *context, const struct scope_shift *shift);
    void *context;
};

/* Ready for use with `listener` set and the rest zeroed. */
struct shift_search {
    struct shift_listener listener;
    struct series_table series; /* the caller advances it */
    size_t sample_count;

    char *program;
    double length_ms; /* of all samples so far; a mark is a point in this time */
    ARRAY(struct segment) segments;
    struct load_log loads;
    ARRAY(struct searched_scope) scopes; /* by the index of the series */
    struct scale {
        bool in_use;         /* false while it is the same as the next finer one */
        uint64_t mark;       /* where the sample that is being merged starts */
        size_t merged_count; /* of the samples in it */
    } scales[SEARCH_SCALES];
};

void shift_search_start_run(struct shift_search *search, const struct past_run *run);

/* Takes the sample that the series have just ended, and reports the shifts that it confirms. */
void shift_search_add(struct shift_search *search, const struct sample *sample);

/* Reports the shifts that are too recent to have been confirmed, and frees the search. */
void shift_search_end(struct shift_search *search);
