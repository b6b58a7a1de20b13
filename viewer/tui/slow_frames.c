/* The slow frames that one process or several have kept, and where the time of the selected one
 * went. */
#include "protocol/report/findings.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/incident.h"
#include "viewer/tui/page.h"
#include "viewer/tui/slow_columns.h"
#include "viewer/tui/slow_frame.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum {
    PANE_TITLE_LINES = 5
};

bool slow_frames_are_of_several(const struct ui *ui)
{
    return ui->view.merged || ui->slow_frames_of_all;
}

const struct listed_frame *slow_frames_item(const struct ui *ui, const struct ranked *item)
{
    return item ? &ui->slow_frames.items[item->index] : NULL;
}

const struct listed_frame *slow_frames_selected(const struct ui *ui)
{
    return slow_frames_item(ui, list_selection(&ui->lists[PAGE_SLOW_FRAMES]));
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct list *list = context;
    const struct ranked *a = left, *b = right;
    int order = (a->weight < b->weight) - (a->weight > b->weight);
    order = order ? order : (a->index < b->index) - (a->index > b->index);
    return list->inverted ? -order : order;
}

/* Until the user picks one, the selection is the frame that the header shows, or the first. */
static void follow_header(const struct ui *ui, struct list *list)
{
    const struct process_view *most = view_state_most_notable(&ui->view, ui->slow_frames_of_all);
    size_t item = 0;
    for (size_t i = 0; most && list->layout.sort == SLOW_TIME && i < list->items.count; i++)
        item = slow_frames_item(ui, &list->items.items[i])->frame == most->notable ? i : item;
    list_select(list, item);
    list->moved = false;
}

static bool is_listed(const struct ui *ui, const struct process_view *process)
{
    return ui->slow_frames_of_all || view_state_shows(&ui->view, process);
}

/* NO_INDEX for all. A thread that marks no frames has none of its own, but may have served any
 * request. */
static uint32_t chosen_loop(const struct ui *ui)
{
    return ui->view.thread_key && !ui->slow_frames_of_all ? view_state_loop(&ui->view) : NO_INDEX;
}

static void list_process(struct ui *ui, const struct slow_columns *table,
                         const struct process_view *process)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct summary *summary = process->summary;
    uint32_t loop = chosen_loop(ui);
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        struct listed_frame listed = {process, frame};
        if (loop == NO_INDEX ? slow_frame_repeats_request(summary, frame)
                             : strcmp(ui->view.figures->summary->threads.items[loop].name,
                                      summary->threads.items[frame->thread].name) != 0)
            continue;
        if (!slow_columns_match(list, table, &listed))
            continue;
        list_add_item(list, slow_frame_id(process, frame), ui->slow_frames.count)->weight =
            list->layout.sort == SLOW_TOOK ? (double)slow_frame_ns(frame)
                                           : slow_frame_order_ms(process, frame);
        *or_die(array_push(&ui->slow_frames)) = listed;
    }
}

static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    struct slow_columns table = slow_columns_of(ui);
    list->items.count = ui->slow_frames.count = 0;
    ARRAY_FOR_EACH (process, &ui->view.processes)
        if (is_listed(ui, process))
            list_process(ui, &table, process);
    if (list->items.count)
        qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, list);
    slow_columns_list(&table, list);
    list_reselect(list);
    if (!list->moved)
        follow_header(ui, list);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    int most_lines = 0;
    ARRAY_FOR_EACH (listed, &ui->slow_frames)
        most_lines = MAX(most_lines, slow_frame_brief_lines(listed->frame));
    int pane_height = MIN(most_lines + PANE_TITLE_LINES, canvas->height / 2);
    struct canvas upper = canvas_region(canvas, canvas->height - pane_height);
    struct slow_columns table = slow_columns_of(ui);
    list_paint(list, &upper, slow_columns_paint, &table);

    canvas->line = upper.line;
    const struct listed_frame *selected = slow_frames_selected(ui);
    if (selected) {
        const struct summary *summary = selected->process->summary;
        slow_frame_paint_title(summary, selected->frame, slow_frames_are_of_several(ui), canvas);
        slow_frame_paint_findings(summary, selected->frame, true, canvas);
    } else if (!filter_is_set(&list->filter)) {
        canvas_note(canvas, label_format("No slow %s so far. The program keeps its latest and its "
                                         "worst, also while nobody watches. PROF_SLOW_MS sets what "
                                         "counts as slow.",
                                         view_state_noun(&ui->view))
                                .text);
    }
}

/* Says where the header's worst frame is. */
static void describe_worst(const struct ui *ui, struct line *line)
{
    const struct view_state *view = &ui->view;
    struct worst_frame worst = slow_columns_of(ui).worst;
    if (isnan(worst.ms))
        return;
    struct loop_figures loop =
        loop_figures(view->process.summary, view_state_loop(view), view->span);
    line_add(line, 0, STYLE_FAINT, "%sThe worst of the %s, %s", worst.kept ? "* " : "",
             shown_span_name(view, view->span).text, label_duration(worst.ms).text);
    if (worst.kept)
        return;
    bool close = worst.ms - (worst.by_length ? loop.frame_ms : loop.work_ms) <= 1;
    line_add(line, 0, STYLE_FAINT, ", is not kept");
    line_add(line, 1, STYLE_FAINT,
             close ? ": within 1 ms of the usual" : ": it did not count as slow");
}

static void describe(const struct ui *ui, UNUSED int width, struct line *status,
                     struct line *caution)
{
    describe_worst(ui, caution);
    uint64_t count = 0;
    size_t runs = 0;
    bool dropped = false;
    const char *kinds = NULL;
    ARRAY_FOR_EACH (process, &ui->view.processes) {
        if (!is_listed(ui, process))
            continue;
        count += process->summary->slow_frame_count;
        dropped |= process->summary->slow_frame_count > process->summary->slow_frames.count;
        runs++;
        const char *own = findings_slow_kinds(process->summary);
        if (process->summary->slow_frames.count)
            kinds = kinds && strcmp(kinds, own) != 0 ? "frames and requests" : own;
    }
    struct label what = count > 1 && kinds ? label_format("%s", kinds)
                                           : label_format("%s%s", view_state_noun(&ui->view),
                                                          text_plural((double)count));
    line_add(status, 0, STYLE_PLAIN, "%" PRIu64 " slow %s in %s", count, what.text,
             runs == 1 ? "this run" : label_format("%zu processes", runs).text);
    if (dropped)
        line_add(status, 1, STYLE_PLAIN, "; the latest and the worst of each age are kept");
}

const struct page slow_frames_page = {
    .title = "slow frames",
    .request_title = "slow requests",
    .hints = "Enter timeline  <> latest or worst  a all processes  / find  Esc back  w *  "
             "Tab process  Space *  [] step  1-8 views",
    .is_list = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
