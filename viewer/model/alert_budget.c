/* A token bucket for each key, kept as the time at which it is full again. */
#include "viewer/model/alert_budget.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"

#include <math.h>

enum {
    MOST_BUDGETS = 16384, /* containers bring new host names without end */
    REFILL_MS = 60000,
    CAPACITY_MS = 10 * REFILL_MS,
};

struct alert_budget *alert_budget_of(struct alert_budgets *budgets, uint64_t key)
{
    if (budgets->all.count == MOST_BUDGETS)
        alert_budgets_free(budgets);
    return or_die(keyed_item(&budgets->all, &budgets->indexes, key));
}

bool alert_budget_spend(struct alert_budget *budget, int64_t now_ms, double length_ms)
{
    /* Time goes back a little between runs, and a long way when an older recording follows. */
    if (budget->full_ms <= now_ms || budget->full_ms - now_ms > 2L * CAPACITY_MS) {
        budget->full_ms = now_ms;
        budget->longest_ms = 0;
    }
    if (budget->full_ms + REFILL_MS - now_ms <= CAPACITY_MS)
        budget->full_ms += REFILL_MS;
    else if (!(length_ms >= 2 * budget->longest_ms))
        return false;
    budget->longest_ms = fmax(budget->longest_ms, length_ms);
    return true;
}

void alert_budgets_free(struct alert_budgets *budgets)
{
    array_free(&budgets->all);
    map_free(&budgets->indexes);
}
