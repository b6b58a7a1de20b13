/* What keys do: the handlers that navigate.c does not have, then the one list of them all. */
#include "viewer/tui/action.h"

#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <curses.h>
#include <sys/param.h>

enum {
    FAR = 1 << 24, /* more steps than any page has lines */
    LEAPS = 10,
};

enum redo handle_move(struct ui *ui, int steps)
{
    struct list *list = ui_list(ui);
    if (list)
        list_move(list, steps);
    else if (ui_page(ui)->chart)
        ui_page(ui)->chart->move_by_rows(ui, steps);
    else
        ui->scroll = MAX(0, MIN(ui->scroll + steps, FAR));
    return REDO_NOTHING;
}

static enum redo handle_move_by_screen(struct ui *ui, int direction)
{
    const struct list *list = ui_list(ui);
    return handle_move(ui, direction * MAX(1, (list ? list->height : ui->page_height) - 1));
}

enum redo handle_fold(struct ui *ui, int folded)
{
    if (ui->page != PAGE_SCOPES)
        return REDO_NOTHING;
    scopes_fold(ui, folded);
    return REDO_LINES;
}

static enum redo handle_fold_all(struct ui *ui, int folded)
{
    if (ui->page != PAGE_SCOPES || ui_is_flat(ui))
        return REDO_NOTHING;
    outline_fold_all(&ui->outline, folded);
    const struct row *row = scopes_selected_row(ui);
    while (folded && row && row->parent != NO_INDEX) {
        row = row_parent(ui->view.figures, row);
        ui->lists[PAGE_SCOPES].selected_id = row->id;
    }
    return REDO_LINES;
}

static enum redo handle_sort(struct ui *ui, int column)
{
    if (ui->page == PAGE_SCOPES)
        list_sort_by(ui_list(ui), column, false);
    else if (ui->page == PAGE_PROCESSES)
        processes_sort_like(ui_list(ui), column);
    return REDO_ORDER;
}

static enum redo handle_sort_by_next(struct ui *ui, int direction)
{
    if (ui_list(ui))
        list_sort_by_next(ui_list(ui), direction);
    return REDO_ORDER;
}

static enum redo handle_invert(struct ui *ui, UNUSED int unused)
{
    struct list *list = ui_list(ui);
    if (list)
        list_sort_by(list, list->layout.sort, !list->inverted);
    return REDO_ORDER;
}

static enum redo handle_prompt(struct ui *ui, int kind)
{
    if (kind == PROMPT_FILTER && !ui_list(ui))
        return REDO_NOTHING;
    ui->prompt = kind;
    text_truncate(&ui->typed, 0);
    if (kind == PROMPT_SPEEDUP)
        return REDO_NOTHING;
    filter_set(&ui_list(ui)->filter, "");
    return REDO_LINES;
}

static enum redo handle_span(struct ui *ui, UNUSED int unused)
{
    view_state_choose_span(&ui->view, span_other(ui_span(ui)));
    for (size_t i = 0; i < COUNT_OF(ui->lists); i++)
        ranking_forget(&ui->lists[i].ranking);
    return REDO_ORDER;
}

static enum redo handle_per_call(struct ui *ui, UNUSED int unused)
{
    ui->column_choice = scope_columns_are_per_call(ui) ? COLUMNS_PER_FRAME : COLUMNS_PER_CALL;
    return REDO_ORDER;
}

static enum redo handle_next_box(struct ui *ui, int direction)
{
    ui_page(ui)->chart->move_by_boxes(ui, direction);
    return REDO_NOTHING;
}

static enum redo handle_zoom(struct ui *ui, int direction)
{
    ui_page(ui)->chart->zoom(ui, direction);
    return REDO_NOTHING;
}

static enum redo handle_fit(struct ui *ui, UNUSED int unused)
{
    ui_page(ui)->chart->fit(ui);
    return REDO_NOTHING;
}

static enum redo handle_pan(struct ui *ui, int direction)
{
    lanes_pan(&ui->opened.lanes, direction / 4.0);
    return REDO_NOTHING;
}

static enum redo handle_pause(struct ui *ui, UNUSED int unused)
{
    if (ui->playback.paused)
        ui->playback.paused = false;
    else
        playback_pause(&ui->playback, ui->view.process_id, ui->now_ns);
    return REDO_VIEW;
}

static enum redo handle_step(struct ui *ui, int steps)
{
    const struct process_view *process = &ui->view.process;
    if (process->step == (steps < 0 ? 1 : process->steps))
        ui_remark(ui, steps < 0 ? "This is the first summary that was received."
                                : "This is the latest summary. Space resumes.");
    playback_step(&ui->playback, process->id, steps);
    return REDO_VIEW;
}

static enum redo handle_leap(struct ui *ui, int direction)
{
    return handle_step(ui, direction * (int)((ui->view.process.steps + LEAPS - 1) / LEAPS));
}

static enum redo handle_baseline(struct ui *ui, int take)
{
    if (!take) {
        baseline_clear(&ui->baseline);
        return REDO_VIEW;
    }
    baseline_take(&ui->baseline, &ui->playback, &ui->view.process);
    ui_remark(ui, ui->view.merged || ui->view.thread_key
                      ? "Baseline taken. It shows for one process with all its threads."
                      : "Baseline taken. Rows show their change from now on; ~ marks noise.");
    return REDO_VIEW;
}

static enum redo handle_quit(struct ui *ui, UNUSED int unused)
{
    ui->quitting = true;
    return REDO_NOTHING;
}

/* clang-format off */
const struct action actions[] = {
    {{{-KEY_UP, -1}, {-KEY_DOWN, 1}, {'k', -1}, {'j', 1}},
     "Move up or down", handle_move, ANYWHERE},
    {{{-KEY_PPAGE, -1}, {-KEY_NPAGE, 1}},
     "Move by a screen", handle_move_by_screen, ANYWHERE},
    {{{'g', -FAR}, {'G', FAR}, {-KEY_HOME, -FAR}, {-KEY_END, FAR}},
     "Go to the top or the bottom", handle_move, ANYWHERE},
    {{{-KEY_LEFT, true}, {-KEY_RIGHT, false}, {'-', true}, {'+', false}},
     "Fold or unfold a row", handle_fold, WITH_PROCESS},
    {{{'C', true}, {'E', false}},
     "Collapse or expand all rows", handle_fold_all, WITH_PROCESS},
    {{{'s', COLUMN_SHARE}, {'f', COLUMN_HALF_CUT}, {'n', COLUMN_NAME}},
     "Sort by share, half-cut FPS or name", handle_sort, WITH_PROCESS},
    {{{'<', -1}, {'>', 1}, {-KEY_F(6), 1}},
     "Sort by the previous or next column", handle_sort_by_next, WITH_PROCESS},
    {{{'I', 0}},
     "Invert the order", handle_invert, WITH_PROCESS},
    {{{'/', PROMPT_FILTER}},
     "Find and filter as you type", handle_prompt, WITH_PROCESS},
    {{{'1', TREE_PATHS}, {'2', TREE_CALLS}, {'3', TREE_FLAT}},
     "Path tree, call tree or flat list", handle_tree, WITH_PROCESS},
    {{{'4', PAGE_SLOW_FRAMES}, {'5', PAGE_THREADS}, {'6', PAGE_SITUATIONS}},
     "Slow frames, threads or situations", handle_page, WITH_PROCESS},
    {{{'7', PAGE_FLAME}, {'8', PAGE_FRAMES}},
     "Flame graph, or graph of the latest frames", handle_page, WITH_PROCESS},
    {{{'a', 0}},
     "Slow frames of all processes", handle_all_slow_frames, WITH_PROCESS},
    {{{'\n', 0}},
     "Details of a row; a slow frame's timeline", handle_open, WITH_PROCESS},
    {{{ESCAPE, 0}},
     "Go back, or clear the filter", handle_back, ANYWHERE},
    {{{'\t', 1}, {-KEY_BTAB, -1}},
     "Next or previous process", handle_next_process, WITH_PROCESS},
    {{{'p', PAGE_PROCESSES}},
     "List the processes", handle_page, WITH_PROCESS},
    {{{'m', 0}},
     "Merge the processes with this name", handle_merge, WITH_PROCESS},
    {{{'S', 0}},
     "Sample call stacks, or stop", handle_sample, WITH_PROCESS},
    {{{'t', 0}},
     "One thread in turn, or all", handle_next_thread, WITH_PROCESS},
    {{{'c', 0}},
     "Figures per frame or per call", handle_per_call, WITH_PROCESS},
    {{{'w', 0}},
     "Last 0.5 s or whole run", handle_span, WITH_PROCESS},
    {{{' ', 0}},
     "Pause or resume", handle_pause, WITH_PROCESS},
    {{{'[', -1}, {']', 1}},
     "Step back or forth in time", handle_step, WITH_PROCESS},
    {{{'{', -1}, {'}', 1}},
     "Leap by a tenth of what is kept", handle_leap, WITH_PROCESS},
    {{{'b', true}, {'B', false}},
     "Take a baseline, or drop it", handle_baseline, WITH_PROCESS},
    {{{'x', PROMPT_SPEEDUP}},
     "What if a row were S times as fast", handle_prompt, WITH_PROCESS},
    {{{-KEY_LEFT, -1}, {-KEY_RIGHT, 1}},
     "Timeline, flame: the previous or next box", handle_next_box, ON_CHART},
    {{{'+', 1}, {'=', 1}, {'-', -1}},
     "Timeline, flame: zoom in or out", handle_zoom, ON_CHART},
    {{{'z', 0}},
     "Timeline, flame: fit the box, or all", handle_fit, ON_CHART},
    {{{'<', -1}, {'>', 1}},
     "Timeline: pan left or right", handle_pan, ON_TIMELINE},
    {{{'L', PAGE_SOURCES}},
     "List the sources and their problems", handle_page, ANYWHERE},
    {{{'?', PAGE_HELP}, {'h', PAGE_HELP}, {-KEY_F(1), PAGE_HELP}},
     "Help", handle_page, ANYWHERE},
    {{{'q', 0}, {-KEY_F(10), 0}},
     "Quit", handle_quit, ANYWHERE},
};
/* clang-format on */

const size_t action_count = COUNT_OF(actions);

static bool applies(const struct action *action, const struct ui *ui)
{
    if (action->place == ON_CHART)
        return ui_page(ui)->chart;
    if (action->place == ON_TIMELINE)
        return ui_page(ui) == &timeline_page;
    return action->place == ANYWHERE || ui->view.present;
}

enum redo action_press(struct ui *ui, struct key key)
{
    /* Backwards, since the charts' actions come after those whose keys they take. */
    for (size_t i = action_count; i--;)
        for (const struct binding *binding = actions[i].bindings; binding->key; binding++)
            if (binding->key == key.code && applies(&actions[i], ui))
                return actions[i].run(ui, binding->argument);
    return REDO_NOTHING;
}
