/* The keys that go to another page, tree, process or thread. */
#include "viewer/tui/action.h"
#include "viewer/tui/page.h"

static enum redo show(struct ui *ui, enum page_id page)
{
    if (ui->page < PAGE_SOURCES)
        ui->covered = ui->page;
    ui->page = page;
    ui->scroll = 0;
    if (page <= PAGE_PROCESSES)
        ui->base = page;
    if (page < PAGE_PROCESSES)
        ui->tab = page;
    if (!ui->view.merged || (page != PAGE_THREADS && page != PAGE_SITUATIONS))
        return REDO_ORDER;
    ui->view.merged = false;
    ui_remark(ui, label_format("%s do not add up: this is pid %u alone. Tab shows the next.",
                               page == PAGE_THREADS ? "Threads" : "Situations",
                               ui->view.process.summary->pid)
                      .text);
    return REDO_VIEW;
}

enum redo handle_tree(struct ui *ui, int tree)
{
    struct list *list = &ui->lists[PAGE_SCOPES];
    int usual_before = ui_is_flat(ui) ? COLUMN_FRAME_SELF : COLUMN_SHARE;
    int usual = tree == TREE_FLAT ? COLUMN_FRAME_SELF : COLUMN_SHARE;
    list_set_order(list, list->layout.sort == usual_before ? usual : list->layout.sort,
                   list->inverted);
    if ((enum tree_kind)tree != ui->view.tree)
        scopes_switch_tree(ui, tree);
    return show(ui, PAGE_SCOPES);
}

static enum redo show_slow_frames(struct ui *ui, bool of_all)
{
    /* It opens on the one that the header shows. */
    if (ui->tab != PAGE_SLOW_FRAMES || of_all != ui->slow_frames_of_all)
        ui->lists[PAGE_SLOW_FRAMES].moved = false;
    ui->slow_frames_of_all = of_all;
    return show(ui, PAGE_SLOW_FRAMES);
}

enum redo handle_all_slow_frames(struct ui *ui, UNUSED int unused)
{
    return show_slow_frames(ui, ui->page != PAGE_SLOW_FRAMES || !ui->slow_frames_of_all);
}

static enum redo show_flame(struct ui *ui)
{
    if (ui->tab != PAGE_FLAME)
        ui->flame.tree_behind = ui->view.tree;
    handle_tree(ui, TREE_CALLS);
    return show(ui, PAGE_FLAME);
}

static enum page_id page_behind(const struct ui *ui)
{
    if (ui->page >= PAGE_SOURCES)
        return ui->covered;
    if (ui->page == PAGE_SLOW_FRAME)
        return PAGE_TIMELINE;
    return ui->page != ui->base ? ui->base : ui->page != ui->tab ? ui->tab : PAGE_SCOPES;
}

enum redo handle_page(struct ui *ui, int page)
{
    if (page == PAGE_FLAME)
        return show_flame(ui);
    if (page == PAGE_SLOW_FRAMES)
        return show_slow_frames(ui, ui->page == PAGE_PROCESSES);
    if (ui->page == (enum page_id)page && page >= PAGE_PROCESSES)
        return show(ui, page_behind(ui));
    if (page == PAGE_PROCESSES)
        processes_select_first(ui);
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
    if (ui->page == PAGE_FLAME)
        return flame_keep_selection(ui) ? show(ui, PAGE_DETAILS) : REDO_NOTHING;
    if (!list)
        return show(ui, ui->page == PAGE_TIMELINE ? PAGE_SLOW_FRAME : page_behind(ui));
    if (!list_selection(list))
        return REDO_NOTHING;
    if (ui->page == PAGE_SCOPES)
        return show(ui, PAGE_DETAILS);
    if (ui->page == PAGE_SLOW_FRAMES) {
        opened_frame_choose(ui);
        show(ui, PAGE_TIMELINE);
        uint64_t id = slow_frames_selected(ui)->process->id;
        return id == ui->view.process_id ? REDO_ORDER : choose_process(ui, id);
    }
    ui->view.merged = ui->slow_frames_of_all = false;
    show(ui, ui->tab);
    return choose_process(ui, list->selected_id);
}

enum redo handle_back(struct ui *ui, UNUSED int unused)
{
    struct list *list = ui_list(ui);
    ui->problems_dismissed = ui->problem_count;
    if (list && filter_is_set(&list->filter)) {
        filter_set(&list->filter, "");
        return REDO_LINES;
    }
    if (ui_page(ui) == &flame_page)
        return handle_tree(ui, ui->flame.tree_behind);
    return show(ui, page_behind(ui));
}

enum redo handle_next_process(struct ui *ui, int direction)
{
    if (ui->page == PAGE_PROCESSES)
        return handle_move(ui, direction);
    if (ui_page(ui) == &slow_frames_page && ui->slow_frames_of_all)
        return show_slow_frames(ui, false);
    const struct view_state *view = &ui->view;
    size_t count = view->processes.count;
    for (size_t distance = 1; distance < count; distance++) {
        size_t at = (view->position + (direction > 0 ? distance : count - distance)) % count;
        if (!view->merged || !view_state_has_same_name(view, &view->processes.items[at]))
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
    if (from_list || ui->tab == PAGE_THREADS || ui->tab == PAGE_SITUATIONS ||
        ui_page(ui)->is_global)
        show(ui, PAGE_SCOPES);
    ui->slow_frames_of_all = false;
    ui->view.merged = from_list || !ui->view.merged;
    return REDO_VIEW;
}

enum redo handle_next_thread(struct ui *ui, UNUSED int unused)
{
    view_state_choose_next_thread(&ui->view);
    return expect_other_rows(ui);
}
