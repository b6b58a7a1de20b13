/* What may be wrong with a process. */
#include "viewer/model/live/process_view.h"

bool process_view_is_live(const struct process_view *process)
{
    return process_state_is_live(process->state);
}

bool process_view_looks_stale(const struct process_view *process)
{
    return process->late || (!process->recorded && !process_view_is_live(process));
}

bool process_view_is_late(const struct process_view *process)
{
    return process->late && process->state == PROCESS_RUNNING;
}

bool process_view_is_replayed(const struct process_view *process)
{
    return process->recorded && process->state == PROCESS_RUNNING;
}

bool process_view_is_sick(const struct process_view *process)
{
    return process->state == PROCESS_RUNNING && process->health != LOOP_HEALTHY;
}

bool process_view_is_troubled(const struct process_view *process)
{
    return process_view_is_late(process) || process_view_is_sick(process) ||
           (process->incident && process->state == PROCESS_RUNNING) ||
           (process->state != PROCESS_RUNNING && process->state != PROCESS_EXITED);
}
