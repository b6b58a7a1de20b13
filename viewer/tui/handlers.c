/* What each action does. */
#include "viewer/tui/handlers.h"

#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <sys/param.h>

/* Handlers share one signature, and not all of them have an argument. */
#define UNUSED __attribute__((unused))

enum {
    WHEEL_LINES = 3,
    LEAPS = 10,
};

enum redo handle_move(struct ui *ui, int steps)
{
    struct list *list = ui_list(ui);
    if (list)
        list_move(list, steps);
    else
        ui->scroll = MAX(0, MIN(ui->scroll + steps, FAR));
    return REDO_NOTHING;
}

enum redo handle_move_by_screen(struct ui *ui, int direction)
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

enum redo handle_fold_all(struct ui *ui, int folded)
{
    if (ui->page != PAGE_SCOPES || ui->flat)
        return REDO_NOTHING;
    outline_fold_all(&ui->outline, folded);
    const struct row *row = scopes_selected_row(ui);
    while (folded && row && row->parent != NO_INDEX) {
        row = &ui->view.figures.rows.items[row->parent];
        ui->lists[PAGE_SCOPES].selected_id = row->id;
    }
    return REDO_LINES;
}

enum redo handle_sort(struct ui *ui, int column)
{
    if (ui->page == PAGE_SCOPES)
        list_sort_by(ui_list(ui), column, false);
    else if (ui->page == PAGE_PROCESSES)
        processes_sort_like(ui_list(ui), column);
    return REDO_ORDER;
}

enum redo handle_sort_by_next(struct ui *ui, int direction)
{
    if (ui_list(ui))
        list_sort_by_next(ui_list(ui), direction);
    return REDO_ORDER;
}

enum redo handle_invert(struct ui *ui, UNUSED int unused)
{
    struct list *list = ui_list(ui);
    if (list)
        list_sort_by(list, list->layout.sort, !list->inverted);
    return REDO_ORDER;
}

enum redo handle_prompt(struct ui *ui, int kind)
{
    if (kind == PROMPT_FILTER && !ui_list(ui))
        return REDO_NOTHING;
    ui->prompt = kind;
    text_truncate(&ui->typed, 0);
    if (kind == PROMPT_SPEEDUP)
        return REDO_NOTHING;
    text_truncate(&ui_list(ui)->filter, 0);
    return REDO_LINES;
}

static enum redo show(struct ui *ui, enum page_id page)
{
    ui->page = page;
    ui->scroll = 0;
    if (page <= PAGE_PROCESSES)
        ui->base = page;
    if (page < PAGE_PROCESSES)
        ui->tab = page;
    /* Slow frames, open scopes and situations cannot be merged. */
    bool unmerges = ui->view.merged && ui->tab != PAGE_SCOPES;
    ui->view.merged &= !unmerges;
    return unmerges ? REDO_VIEW : REDO_ORDER;
}

enum redo handle_shape(struct ui *ui, int shape)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    bool flat = shape == SHAPE_FLAT;
    int usual_before = ui->flat ? COLUMN_FRAME_SELF : COLUMN_SHARE;
    int usual = flat ? COLUMN_FRAME_SELF : COLUMN_SHARE;
    list_sort_by(list, list->layout.sort == usual_before ? usual : list->layout.sort,
                 list->inverted);
    ui->flat = flat;

    enum tree_kind tree = shape == SHAPE_CALLS ? TREE_CALLS : TREE_PATHS;
    if (tree != ui->view.tree)
        scopes_switch_tree(ui, tree);
    return show(ui, PAGE_SCOPES);
}

/* Selects the first process in trouble, or else the shown one. */
static void select_in_process_list(struct ui *ui)
{
    struct list *list = &ui->lists[PAGE_PROCESSES];
    list->moved = !view_state_others_in_trouble(&ui->view);
    list_select_later(list, list->moved ? ui->view.process_id : 0);
}

enum redo handle_page(struct ui *ui, int page)
{
    if (ui->page == (enum page_id)page && page >= PAGE_PROCESSES)
        return show(ui, page == PAGE_PROCESSES ? ui->tab : ui->base);
    if (page == PAGE_PROCESSES)
        select_in_process_list(ui);
    return show(ui, page);
}

/* Another process or thread has other rows: keep the selected id, but not the old order. */
static enum redo expect_other_rows(struct ui *ui)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    ranking_forget(&list->ranking);
    list_select_later(list, list->selected_id);
    return REDO_VIEW;
}

static enum redo choose_process(struct ui *ui, uint64_t id)
{
    view_state_choose_process(&ui->view, id);
    return expect_other_rows(ui);
}

enum redo handle_open(struct ui *ui, UNUSED int unused)
{
    const struct list *list = ui_list(ui);
    if (!list)
        return show(ui, ui->base);
    if (!list_selection(list))
        return REDO_NOTHING;
    if (ui->page != PAGE_PROCESSES)
        return show(ui, ui->page == PAGE_SCOPES ? PAGE_DETAILS : PAGE_SLOW_FRAME);
    ui->view.merged = false;
    show(ui, ui->tab);
    return choose_process(ui, list->selected_id);
}

enum redo handle_back(struct ui *ui, UNUSED int unused)
{
    struct list *list = ui_list(ui);
    ui->problems_dismissed = ui->problem_count;
    if (list && text_length(&list->filter)) {
        text_truncate(&list->filter, 0);
        return REDO_LINES;
    }
    return show(ui, ui->page != ui->base ? ui->base : ui->page != ui->tab ? ui->tab : PAGE_SCOPES);
}

enum redo handle_next_process(struct ui *ui, int direction)
{
    if (ui->page == PAGE_PROCESSES)
        return handle_move(ui, direction);
    const struct view_state *view = &ui->view;
    size_t count = view->processes.count;
    for (size_t distance = 1; distance < count; distance++) {
        size_t at = (view->position + (direction > 0 ? distance : count - distance)) % count;
        if (!view->merged || !view_state_is_peer(view, &view->processes.items[at]))
            return choose_process(ui, view->processes.items[at].id);
    }
    ui_remark(ui, "There is no other process.");
    return REDO_NOTHING;
}

enum redo handle_merge(struct ui *ui, UNUSED int unused)
{
    const struct list *list = ui_list(ui);
    bool from_list = ui->page == PAGE_PROCESSES && list_selection(list);
    if (from_list)
        choose_process(ui, list->selected_id);
    if (ui->page != PAGE_DETAILS)
        show(ui, PAGE_SCOPES);
    ui->view.merged = from_list || !ui->view.merged;
    return REDO_VIEW;
}

enum redo handle_next_thread(struct ui *ui, UNUSED int unused)
{
    view_state_choose_next_thread(&ui->view);
    return expect_other_rows(ui);
}

enum redo handle_span(struct ui *ui, UNUSED int unused)
{
    enum span shown = ui->page == PAGE_PROCESSES ? processes_span(&ui->view) : ui->view.span;
    view_state_choose_span(&ui->view, span_other(shown));
    for (size_t i = 0; i < COUNT_OF(ui->lists); i++)
        ranking_forget(&ui->lists[i].ranking);
    return REDO_ORDER;
}

enum redo handle_pause(struct ui *ui, UNUSED int unused)
{
    if (ui->timeline.paused)
        ui->timeline.paused = false;
    else
        timeline_pause(&ui->timeline, ui->view.process_id, ui->now_ns);
    return REDO_VIEW;
}

enum redo handle_step(struct ui *ui, int steps)
{
    const struct process_view *process = &ui->view.process;
    if (process->step == (steps < 0 ? 1 : process->steps))
        ui_remark(ui, steps < 0 ? "This is the first summary that was received."
                                : "This is the latest summary. Space resumes.");
    timeline_step(&ui->timeline, process->id, steps);
    return REDO_VIEW;
}

enum redo handle_leap(struct ui *ui, int direction)
{
    return handle_step(ui, direction * (int)((ui->view.process.steps + LEAPS - 1) / LEAPS));
}

enum redo handle_baseline(struct ui *ui, int take)
{
    if (!take) {
        baseline_clear(&ui->baseline);
        return REDO_VIEW;
    }
    baseline_take(&ui->baseline, &ui->timeline, &ui->view.process);
    ui_remark(ui, ui->view.merged || ui->view.thread_key
                      ? "Baseline taken. It shows for one process with all its threads."
                      : "Baseline taken. Rows show their change from now on; ~ marks noise.");
    return REDO_VIEW;
}

enum redo handle_quit(struct ui *ui, UNUSED int unused)
{
    ui->quitting = true;
    return REDO_NOTHING;
}

static enum redo click_item(struct ui *ui, struct list *list, size_t item, int x)
{
    if (item != list->selected) {
        list_select(list, item);
        return REDO_NOTHING;
    }
    const struct row *row = ui->page == PAGE_SCOPES && !ui->flat ? scopes_selected_row(ui) : NULL;
    if (row && row->first_child != NO_INDEX &&
        list_column_at(list, x) == list->layout.columns.items)
        return handle_fold(ui, !outline_is_folded(&ui->outline, row->id));
    return handle_open(ui, 0);
}

enum redo handle_mouse(struct ui *ui, struct key key)
{
    if (key.mouse != MOUSE_CLICK)
        return handle_move(ui, key.mouse == MOUSE_WHEEL_UP ? -WHEEL_LINES : WHEEL_LINES);
    struct list *list = ui_list(ui);
    if (!list)
        return REDO_NOTHING;
    int line = key.y - list->top;
    const struct table_column *column = list_column_at(list, key.x);
    if (line == -1 && column && column->sortable) {
        list_sort_by(list, column->key, column->key == list->layout.sort && !list->inverted);
        return REDO_ORDER;
    }
    if (line < 0 || line >= list->height || list->scroll + (size_t)line >= list->items.count)
        return REDO_NOTHING;
    return click_item(ui, list, list->scroll + (size_t)line, key.x);
}
