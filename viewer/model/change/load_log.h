/* The load on a server through its samples, kept ever more coarsely as it ages. It lets the search
 * for shifts ask what the traffic was on each side of one. */
#pragma once

#include "viewer/model/change/load.h"
#include "viewer/model/change/series.h"
#include "viewer/model/change/shift_finder.h"

/* A zeroed one is empty, and stays so while no cost can follow the traffic. */
struct load_log {
    ARRAY(struct logged_sums) sums; /* of all samples so far, by the index of the series */
    ARRAY(struct load_entry) entries;
};

/* Takes the sample that the series have just ended, which lasted from one mark to the other. */
void load_log_add(struct load_log *log, const struct series_table *table, uint64_t from,
                  uint64_t to);

/* What the traffic can explain of a shift in the series at `index`. Marks are milliseconds. */
struct allowance load_log_allows(const struct load_log *log, const struct series_table *table,
                                 size_t index, const struct shift *shift);

void load_log_free(struct load_log *log);
