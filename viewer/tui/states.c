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

/* From the most troubled down. Each has its own word on the screen. */
enum shown_state {
    STATE_STALLED,
    STATE_SILENT,
    STATE_LATE,
    STATE_SLOW_MEMBER,
    STATE_SLOWED,
    STATE_GONE,
    STATE_RUNNING,
    STATE_CHILD,
    STATE_RECORDED,
    STATE_EXITED,
    STATE_CHILD_DONE,
    STATE_COUNT,
};

int state_order(const struct process_view *process)
{
    static const enum shown_state of_state[] = {[PROCESS_STALLED] = STATE_STALLED,
                                                [PROCESS_SILENT] = STATE_SILENT,
                                                [PROCESS_GONE] = STATE_GONE,
                                                [PROCESS_RUNNING] = STATE_RUNNING,
                                                [PROCESS_EXITED] = STATE_EXITED};
    if (process_view_is_late(process))
        return STATE_LATE;
    if (process_view_is_sick(process))
        return process->health == LOOP_SLOWED ? STATE_SLOWED : STATE_SLOW_MEMBER;
    if (process_view_is_replayed(process))
        return STATE_RECORDED;
    if (summary_is_child(process->summary) && process->state != PROCESS_SILENT)
        return process->state == PROCESS_RUNNING ? STATE_CHILD : STATE_CHILD_DONE;
    return of_state[process->state];
}

enum style state_style(const struct process_view *process)
{
    static const enum style styles[STATE_COUNT] = {
        [STATE_STALLED] = STYLE_ALARM,    [STATE_SILENT] = STYLE_WARNING,
        [STATE_LATE] = STYLE_WARNING,     [STATE_SLOW_MEMBER] = STYLE_WARNING,
        [STATE_SLOWED] = STYLE_WARNING,   [STATE_GONE] = STYLE_ALARM,
        [STATE_RUNNING] = STYLE_GOOD,     [STATE_CHILD] = STYLE_GOOD,
        [STATE_RECORDED] = STYLE_PLAIN,   [STATE_EXITED] = STYLE_FAINT,
        [STATE_CHILD_DONE] = STYLE_FAINT,
    };
    return styles[state_order(process)];
}

void states_count(const struct view_state *view, bool same_name_only, struct line *line)
{
    const struct process_view *examples[STATE_COUNT] = {0};
    size_t counts[STATE_COUNT] = {0};
    ARRAY_FOR_EACH (process, &view->processes) {
        if (same_name_only && !view_state_has_same_name(view, process))
            continue;
        examples[state_order(process)] = process;
        counts[state_order(process)]++;
    }
    const char *comma = "";
    for (int i = 0; i < STATE_COUNT; i++) {
        if (!examples[i])
            continue;
        line_add(line, 2 + i, STYLE_PLAIN, "%s", comma);
        line_add(line, 2 + i, state_style(examples[i]), "%zu %s", counts[i],
                 state_word(examples[i]));
        comma = ", ";
    }
}
