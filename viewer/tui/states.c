/* The state of a process: its word, its style, and how urgent it is. */
#include "protocol/report/stall.h"
#include "viewer/tui/page.h"

const char *state_word(const struct process_view *process)
{
    if (process_view_is_late(process))
        return "late";
    if (process_view_is_sick(process))
        return loop_health_name(process->health);
    return process_view_is_replayed(process)
               ? "recorded"
               : process_state_label(process->state, process->summary);
}

struct label state_label(const struct process_view *process)
{
    if (process->state == PROCESS_STALLED && !process->late && summary_deadlocked(process->summary))
        return label_format("deadlocked");
    if (!process->late || !process_view_is_live(process))
        return label_format("%s", state_word(process));
    return label_format("%s%s late", process->state == PROCESS_STALLED ? "stalled, " : "",
                        label_age(process->unheard_ms).text);
}

enum style state_style(const struct process_view *process)
{
    static const enum style styles[] = {
        [PROCESS_RUNNING] = STYLE_GOOD,   [PROCESS_STALLED] = STYLE_ALARM,
        [PROCESS_SILENT] = STYLE_WARNING, [PROCESS_EXITED] = STYLE_FAINT,
        [PROCESS_GONE] = STYLE_ALARM,
    };
    if (process_view_is_late(process) || process_view_is_sick(process))
        return STYLE_WARNING;
    return process_view_is_replayed(process) ? STYLE_PLAIN : styles[process->state];
}

/* From the most troubled down. Each has its own word. */
enum trouble {
    TROUBLE_STALLED,
    TROUBLE_SILENT,
    TROUBLE_LATE,
    TROUBLE_SLOW_MEMBER,
    TROUBLE_SLOWED,
    TROUBLE_GONE,
    TROUBLE_RUNNING,
    TROUBLE_CHILD,
    TROUBLE_RECORDED,
    TROUBLE_EXITED,
    TROUBLE_CHILD_DONE,
    TROUBLE_COUNT,
};

int state_order(const struct process_view *process)
{
    static const enum trouble of_state[] = {[PROCESS_STALLED] = TROUBLE_STALLED,
                                            [PROCESS_SILENT] = TROUBLE_SILENT,
                                            [PROCESS_GONE] = TROUBLE_GONE,
                                            [PROCESS_RUNNING] = TROUBLE_RUNNING,
                                            [PROCESS_EXITED] = TROUBLE_EXITED};
    if (process_view_is_late(process))
        return TROUBLE_LATE;
    if (process_view_is_sick(process))
        return process->health == LOOP_SLOWED ? TROUBLE_SLOWED : TROUBLE_SLOW_MEMBER;
    if (process_view_is_replayed(process))
        return TROUBLE_RECORDED;
    if (summary_is_child(process->summary) && process->state != PROCESS_SILENT)
        return process->state == PROCESS_RUNNING ? TROUBLE_CHILD : TROUBLE_CHILD_DONE;
    return of_state[process->state];
}

void states_count(const struct view_state *view, bool same_name_only, struct line *line)
{
    const struct process_view *examples[TROUBLE_COUNT] = {0};
    size_t counts[TROUBLE_COUNT] = {0};
    ARRAY_FOR_EACH (process, &view->processes) {
        if (same_name_only && !view_state_has_same_name(view, process))
            continue;
        examples[state_order(process)] = process;
        counts[state_order(process)]++;
    }
    const char *comma = "";
    for (int i = 0; i < TROUBLE_COUNT; i++) {
        if (!examples[i])
            continue;
        line_add(line, 2 + i, STYLE_PLAIN, "%s", comma);
        line_add(line, 2 + i, state_style(examples[i]), "%zu %s", counts[i],
                 state_word(examples[i]));
        comma = ", ";
    }
}
