/* The live viewer: what comes in, what must be worked out again, and when to paint. */
#include "viewer/tui/ui.h"

#include "viewer/base/or_die.h"
#include "viewer/model/live/incident.h"
#include "viewer/model/live/varying_tags.h"
#include "viewer/tui/action.h"
#include "viewer/tui/page.h"

#include <sys/param.h>

/* The least time between refreshes after a summary of the shown process, after one of another,
 * and with none, when only ages and states change. */
static const uint64_t shown_refresh_ns = 100000000, other_refresh_ns = 500000000,
                      idle_refresh_ns = 1000000000;

enum {
    LARGE_FLEET = 200
};

static const struct page *const pages[PAGE_COUNT] = {
    [PAGE_SCOPES] = &scopes_page,       [PAGE_SLOW_FRAMES] = &slow_frames_page,
    [PAGE_THREADS] = &threads_page,     [PAGE_SITUATIONS] = &situations_page,
    [PAGE_PROCESSES] = &processes_page, [PAGE_DETAILS] = &details_page,
    [PAGE_TIMELINE] = &timeline_page,   [PAGE_SLOW_FRAME] = &slow_frame_page,
    [PAGE_FLAME] = &flame_page,         [PAGE_FRAMES] = &frames_page,
    [PAGE_SOURCES] = &sources_page,     [PAGE_HELP] = &help_page,
};

struct ui *ui_new(void)
{
    struct ui *ui = or_die(calloc(1, sizeof *ui));
    ui->view.speedup = HALF_CUT;
    ui->lists[PAGE_SCOPES].layout.sort = COLUMN_SHARE;
    return ui;
}

void ui_free(struct ui *ui)
{
    view_state_free(&ui->view);
    opened_frame_free(&ui->opened);
    flame_free(&ui->flame.layout);
    outline_free(&ui->outline);
    breakdown_free(&ui->breakdown);
    baseline_clear(&ui->baseline);
    playback_free(&ui->playback);
    for (size_t i = 0; i < COUNT_OF(ui->lists); i++)
        list_free(&ui->lists[i]);
    text_free(&ui->typed);
    array_free(&ui->slow_frames);
    map_free(&ui->varying_tags);
    array_free(&ui->sampled);
    array_free(&ui->links);
    ARRAY_FOR_EACH (problem, &ui->problems)
        free(problem->text);
    array_free(&ui->problems);
    free(ui->remark.text);
    free(ui);
}

const struct page *ui_page(const struct ui *ui)
{
    return ui->view.present || ui->page == PAGE_HELP ? pages[ui->page] : &sources_page;
}

bool ui_is_global(const struct ui *ui)
{
    return ui_page(ui)->is_global || (ui_page(ui) == &slow_frames_page && ui->slow_frames_of_all);
}

enum span ui_span(const struct ui *ui)
{
    return ui->page == PAGE_PROCESSES ? processes_span(&ui->view) : ui->view.span;
}

struct list *ui_list(struct ui *ui)
{
    return ui_page(ui)->is_list ? &ui->lists[ui->page] : NULL;
}

struct fleet *ui_fleet(struct ui *ui)
{
    return &ui->playback.fleet;
}

static void refresh_within(struct ui *ui, uint64_t interval_ns)
{
    ui->refresh_due_ns = MIN(ui->refresh_due_ns, ui->refreshed_ns + interval_ns);
}

void ui_refresh_soon(struct ui *ui)
{
    refresh_within(ui, shown_refresh_ns);
}

void ui_take_summary(struct ui *ui, const struct arrival *arrival)
{
    bool is_new = !fleet_find(&ui->playback.fleet, process_id(arrival->summary));
    const struct process *process = playback_add(&ui->playback, arrival);
    if (!process)
        return;
    view_state_note(&ui->view, &ui->playback.fleet, process, is_new);
    /* The view borrows summaries, and some may just have been freed. */
    ui->redo = REDO_VIEW;
    bool own = process->id == ui->view.process_id && !ui->playback.paused && !ui->view.merged;
    /* Adding up a large fleet takes tens of milliseconds. */
    if (ui->view.merged && ui->view.same_name_count > LARGE_FLEET)
        return;
    refresh_within(ui, own || !ui->view.present ? shown_refresh_ns : other_refresh_ns);
}

bool ui_wants_figures(const struct ui *ui, const struct summary *summary,
                      struct figures_request *request)
{
    return view_state_wants(&ui->view, &ui->playback, summary, request);
}

void ui_offer_figures(struct ui *ui, struct figures *figures)
{
    view_state_offer(&ui->view, &ui->playback, figures);
}

void ui_take_problem(struct ui *ui, const char *message, uint64_t now_ns)
{
    if (ui->problems.count == KEPT_PROBLEMS) {
        free(ui->problems.items[0].text);
        memmove(ui->problems.items, ui->problems.items + 1,
                --ui->problems.count * sizeof *ui->problems.items);
    }
    *or_die(array_push(&ui->problems)) = (struct timed_text){or_die(strdup(message)), now_ns};
    ui->problem_count++;
    ui_refresh_soon(ui);
}

void ui_set_link(struct ui *ui, size_t index, struct source_status link)
{
    if (index >= ui->links.count)
        or_die(array_resize(&ui->links, index + 1));
    ui->links.items[index] = link;
}

void ui_set_unseen(struct ui *ui, const char *lines)
{
    ui->unseen = lines;
}

void ui_remark(struct ui *ui, const char *text)
{
    free(ui->remark.text);
    ui->remark = (struct timed_text){text ? or_die(strdup(text)) : NULL, ui->now_ns};
}

static void update_view(struct ui *ui)
{
    struct view_state *view = &ui->view;
    if (view_state_update(view, &ui->playback, ui->now_ns))
        ui_remark(ui, label_format("The program has restarted: this is its new run, pid %u.",
                                   view->process.summary->pid)
                          .text);
    ui->comparing = view->present && !view->merged && !view->thread_key &&
                    baseline_applies(&ui->baseline, &view->process);
    if (ui->comparing)
        baseline_follow(&ui->baseline, &ui->playback, &view->process);
    map_free(&ui->varying_tags);
    if (view->present)
        varying_tags_find(&ui->varying_tags, &ui->playback, &view->process);
}

static void bring_up_to_date(struct ui *ui, uint64_t now_ns)
{
    ui->now_ns = now_ns;
    if (now_ns >= ui->refresh_due_ns) {
        ui->redo = REDO_VIEW;
        ui->refreshed_ns = now_ns;
        ui->refresh_due_ns = now_ns + idle_refresh_ns;
    }
    if (ui->redo == REDO_VIEW)
        update_view(ui);
    bool shows_frame = ui->page == PAGE_TIMELINE || ui->page == PAGE_SLOW_FRAME;
    if (shows_frame && process_id(ui->opened.summary) != ui->view.process_id)
        ui->page = PAGE_SLOW_FRAMES;
    if (ui->redo >= REDO_ORDER && ui->view.present) {
        ui->heaviest = heaviest_rows(ui->view.by_scope, ui->view.span, view_state_loop(&ui->view),
                                     ui->heaviest_id);
        ui->heaviest_id = ui->heaviest.work ? ui->heaviest.work->id : 0;
    }
    if (ui->redo && ui_page(ui)->arrange)
        ui_page(ui)->arrange(ui, ui->redo);
    ui->redo = REDO_NOTHING;
}

bool ui_press(struct ui *ui, struct key key, uint64_t now_ns)
{
    bring_up_to_date(ui, now_ns);
    ui_remark(ui, NULL);
    const struct listed_frame *looked_at =
        ui_page(ui) == &slow_frames_page ? slow_frames_selected(ui) : NULL;
    if (ui->prompt && prompt_takes(key))
        ui->redo = prompt_press(ui, key);
    else
        ui->redo = key.mouse ? mouse_press(ui, key) : action_press(ui, key);
    if (looked_at && (ui->page != PAGE_SLOW_FRAMES || looked_at != slow_frames_selected(ui))) {
        incident_see(looked_at->process, looked_at->frame, &ui->view.seen);
        ui->redo = REDO_VIEW;
    }
    ui->unpainted = true;
    return !ui->quitting;
}

uint64_t ui_due_ns(const struct ui *ui)
{
    return ui->unpainted ? 0 : ui->refresh_due_ns;
}

/* Returns how many of the page's lines lie below the screen. */
static int paint_page(struct ui *ui, struct canvas *body)
{
    const struct page *page = ui_page(ui);
    ui->page_height = body->height;
    if (page->is_list || page->chart || page->scrolls_itself) {
        page->paint(ui, body);
        return 0;
    }
    /* Painting on a canvas of no height gives the page's length, which bounds the scrolling. */
    struct canvas trial = {.width = body->width};
    page->paint(ui, &trial);
    int hidden = MAX(0, trial.line - body->height);
    body->scroll = ui->scroll = MAX(0, MIN(ui->scroll, hidden));
    page->paint(ui, body);
    return hidden - ui->scroll;
}

void ui_paint(struct ui *ui, uint64_t now_ns)
{
    bring_up_to_date(ui, now_ns);
    ui->unpainted = false;

    struct canvas screen = canvas_blank();
    header_paint(ui, &screen);
    notices_paint(ui, &screen);

    struct canvas body = canvas_region(&screen, MAX(0, canvas_lines_left(&screen) - FOOTER_HEIGHT));
    int lines_below = paint_page(ui, &body);
    screen.line += body.height;
    footer_paint(ui, &screen, lines_below);
    canvas_show();
}
