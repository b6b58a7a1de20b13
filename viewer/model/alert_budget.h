/* Keeps alerts from flooding: ten at once, then one a minute, and any that is twice the longest. */
#pragma once

#include "protocol/containers/array.h"
#include "protocol/containers/map.h"

struct alert_budget {
    int64_t full_ms; /* when it will have all its alerts again */
    double longest_ms;
    uint64_t left_out; /* the user's to count, and to clear */
};

/* A zeroed one is empty. */
struct alert_budgets {
    ARRAY(struct alert_budget) all;
    struct map indexes;
    uint64_t left_out; /* in all; also the user's to count */
};

/* Finds or adds one. It is valid until the next call. */
struct alert_budget *alert_budget_of(struct alert_budgets *budgets, uint64_t key);

/* Whether an alert at this time may be told; if so, it is counted. `length_ms` may be NaN. */
bool alert_budget_spend(struct alert_budget *budget, int64_t now_ms, double length_ms);

void alert_budgets_free(struct alert_budgets *budgets);
