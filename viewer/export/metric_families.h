/* The families of metrics that a scrape can hold. */
#pragma once

#include "viewer/export/exposition.h"

/* The families that have code of their own. */
enum family_id {
    SERIES_LIMIT,
    SERIES_OMITTED,
    SUMMARIES_REFUSED,
    PROCESS_INFO,
    PROCESS_STATE,
    LOSSES,
    CHILDREN,
    FRAME_WORK,
    FRAME_LENGTH,
    REQUEST_DURATION,
    LOOP_THREADS,
    LOOP_PACED,
    LOOP_WORST_THREAD,
    SCOPE_DURATION,
    VALUE,
    VALUE_MIN,
    VALUE_MAX,
    FAMILY_COUNT,
};

/* The counters are numbered after those, and need only a row in a table. */
size_t family_count(void);
const struct family *family_of(size_t number);

/* What a counter is of, which gives its labels and the struct that holds it. */
enum owner {
    OF_PROCESS,
    OF_LOOP,
    OF_REQUESTS,
    OF_SITUATION,
    OF_SCOPE,
    OF_SCOPE_IN_LOOP,
};

size_t counters_count(enum owner owner);

/* Adds each of an owner's counters to `lines`, which has a text for each family. */
void counters_write(enum owner owner, const void *record, const struct text *labels,
                    struct text *lines);
