/* A fleet as Prometheus metrics. */
#pragma once

#include "protocol/containers/text.h"
#include "viewer/export/series_budget.h"
#include "viewer/model/fleet.h"

enum {
    /* How long a process stays after its last summary: two scrapes at Prometheus's default
     * interval, so that its final counts are seen. One from a file stays for good. */
    METRICS_LINGER_SECONDS = 120,
};

/* Adds one scrape's page. Give every scrape the same budget. */
void metrics_write(const struct fleet *fleet, struct series_budget *budget, uint64_t now_ns,
                   struct text *page);
