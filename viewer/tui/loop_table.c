/* Every loop of a process, side by side. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"
#include "viewer/tui/table.h"

enum loop_column {
    LOOPS_NAME,
    LOOPS_THREADS,
    LOOPS_RATE,
    LOOPS_WORK,
    LOOPS_WORK_P99,
    LOOPS_WORK_WORST,
    LOOPS_LENGTH,
    LOOPS_LENGTH_P99,
    LOOPS_LENGTH_WORST,
    LOOPS_STATE,
    LOOPS_MEMBER,
};

struct loop_row {
    const struct summary *summary;
    const struct summary_thread *thread;
    struct loop_figures figures;
    double rate;
    bool ended;
    enum loop_health health;
};

static struct label label_of(const struct loop_row *row, enum loop_column key)
{
    const struct loop_figures *figures = &row->figures;
    const double durations[] = {
        [LOOPS_WORK] = figures->work_ms,
        [LOOPS_WORK_WORST] = figures->worst_ms,
        [LOOPS_LENGTH] = figures->frame_ms,
        [LOOPS_LENGTH_WORST] = figures->frame_max_ms,
    };
    switch (key) {
    case LOOPS_NAME:
        return label_format("%s", row->thread->name);
    case LOOPS_THREADS:
        if (row->thread->members <= 1)
            return (struct label){""};
        return label_format("%s%u", loop_has_shrunk(row->summary, row->thread) ? "max " : "",
                            row->thread->members);
    case LOOPS_RATE:
        return label_unit(UNIT_FPS, row->rate);
    case LOOPS_WORK_P99:
        return label_percentile(figures->p99_ms, figures->worst_ms);
    case LOOPS_LENGTH_P99:
        return label_percentile(figures->frame_p99_ms, figures->frame_max_ms);
    case LOOPS_STATE:
        return label_format("%s", row->ended                    ? "ended"
                                  : row->health == LOOP_HEALTHY ? ""
                                                                : loop_health_name(row->health));
    case LOOPS_MEMBER:
        return member_label(row->summary, &row->thread->worst_member);
    default:
        return label_duration(durations[key]);
    }
}

static struct cell loop_cell(const void *context, size_t line, const struct table_column *column)
{
    const struct loop_row *row = (const struct loop_row *)context + line;
    enum style style = row->health == LOOP_HEALTHY ? STYLE_PLAIN : STYLE_WARNING;
    return (struct cell){row->ended ? STYLE_FAINT : style, label_of(row, column->key)};
}

void loop_table_paint(const struct view_state *view, struct canvas *canvas)
{
    struct table_column listed[] = {
        {LOOPS_NAME, "loop", ALIGN_PATH, .wanted = 14, .most = 40},
        {LOOPS_THREADS, "threads", ALIGN_RIGHT, .wanted = 7, .most = 7, .rank = 2},
        {LOOPS_RATE, "a second", ALIGN_RIGHT, .wanted = 8},
        {LOOPS_WORK, "work", ALIGN_RIGHT, .wanted = 7},
        {LOOPS_WORK_P99, "p99", ALIGN_RIGHT, .wanted = 7, .rank = 6},
        {LOOPS_WORK_WORST, "worst", ALIGN_RIGHT, .wanted = 7, .rank = 1},
        {LOOPS_LENGTH, "length", ALIGN_RIGHT, .wanted = 8, .rank = 3},
        {LOOPS_LENGTH_P99, "p99", ALIGN_RIGHT, .wanted = 7, .rank = 5},
        {LOOPS_LENGTH_WORST, "longest", ALIGN_RIGHT, .wanted = 7, .rank = 4},
        {LOOPS_STATE, "state", ALIGN_LEFT, .wanted = 11, .most = 11, .rank = 1},
        {LOOPS_MEMBER, "slowest", ALIGN_LEFT, .wanted = 28, .most = 28, .rank = 1},
    };
    const struct summary *summary = view->process.summary;
    ARRAY(struct loop_row) rows = {0};
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (!summary->threads.items[i].frames[SPAN_RUN].work.count)
            continue;
        struct loop_figures figures = loop_figures(summary, i, view->span);
        *or_die(array_push(&rows)) = (struct loop_row){summary,
                                                       &summary->threads.items[i],
                                                       figures,
                                                       loop_rate(summary, i, &figures),
                                                       loop_has_ended(summary, i),
                                                       view_state_health(view, i)};
    }
    if (rows.count) {
        canvas->x = 1;
        table_paint(&(struct table){listed, COUNT_OF(listed), rows.count, loop_cell, rows.items},
                    canvas);
        canvas_next_line(canvas);
    }
    array_free(&rows);
}
