/* Finds what a recorder should tell at once: stalls, crashes and very slow frames, each once. */
#pragma once

#include "viewer/model/alert_budget.h"
#include "viewer/model/fleet.h"

enum alert_kind {
    ALERT_STALL,
    ALERT_STALL_END,
    ALERT_SLOW_FRAME,
    ALERT_CRASH,
};

/* Valid during the listener's call. */
struct alert {
    enum alert_kind kind;
    const struct process *process;
    int64_t time_ms;   /* when it began; for the end of a stall, when it ended */
    double length_ms;  /* of the stall or the frame; NaN for a crash with no stall */
    uint32_t tid;      /* of the stalled thread; 0 for a suspended fiber, or with no group */
    const char *group; /* NULL if the whole process is silent, or nothing has stalled */
    unsigned others;   /* threads of that group that stalled with it, in the same scope */
    const struct summary_stack *stack;      /* of a stall, also one that a crash ended; or NULL */
    const struct summary_slow_frame *frame; /* also one that a stall was; or NULL */
    uint64_t left_out;                      /* alerts of its budget since the last that was told */
};

/* Ready for use with the first two members set, and the rest zeroed. */
struct alerts {
    void (*tell)(void *context, const struct alert *alert);
    void *context;
    struct alert_budgets budgets;
};

/* Call it with what fleet_add returns. It uses the process's `data`, for alerts_release to free. */
void alerts_take_summary(struct alerts *alerts, struct process *process);
void alerts_release(void *unused, void *data);

/* Looks for processes that have fallen silent or gone. With `finished`, it waits for no more. */
void alerts_check_fleet(struct alerts *alerts, struct fleet *fleet, bool finished, uint64_t now_ns);
