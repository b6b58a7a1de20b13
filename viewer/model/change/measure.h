/* Chooses the unit of each row's and loop's cost, so that more traffic does not raise it. */
#pragma once

#include "protocol/kinds.h"
#include "viewer/model/change/cost.h"

/* How a cost can follow the traffic in spite of its unit. See load.h. The database holds these
 * numbers. */
enum exposure {
    EXPOSED_TO_NOTHING,
    EXPOSED_TO_MIX,     /* it is spent inside requests, perhaps of several kinds */
    EXPOSED_TO_TRAFFIC, /* it is spent around or beside them, or in a loop that waits for events */
};

/* Of the whole run so far. */
struct measure {
    struct cost cost;
    double calls;    /* in that time; NaN for a row that has none of its own */
    uint32_t thread; /* whose frames or requests the units are; NO_INDEX for calls */
    uint32_t kind;   /* the path whose requests alone they are, or NO_INDEX */
    bool is_unit;    /* the units are its own calls */
    enum exposure exposure;
};

/* A zeroed one is ready for use. */
struct measures {
    const struct figures *figures;
    uint32_t headline, leading, requests; /* threads, or NO_INDEX; the second is of frames */
    bool of_child;
    ARRAY(struct path_calls) paths;
    ARRAY(uint8_t) row_flags;
    struct request_kinds kinds;
};

/* Replaces the contents. The figures must outlive their use. */
void measures_prepare(struct measures *measures, const struct figures *figures);
void measures_free(struct measures *measures);

struct measure measure_of_row(const struct measures *measures, const struct row *row);
struct measure measure_of_loop(const struct measures *measures, uint32_t thread);

/* The time for which requests were suspended in a row's own scope, in the units of its measure. */
struct cost cost_of_suspension(const struct measures *measures, const struct row *row,
                               struct measure measure);

enum {
    MEASURED_LOOPS = 32
};

/* The first is measure_of_row's. A row that goes by frames has one more for each other loop that it
 * runs in. Returns how many there are. */
size_t measure_in_each_loop(const struct measures *measures, const struct row *row,
                            struct measure each[MEASURED_LOOPS]);
