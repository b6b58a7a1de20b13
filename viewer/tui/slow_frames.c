/* The slow frames that one process or several have kept, and where the time of the selected one
 * went. */
#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/incident.h"
#include "viewer/model/live/worst_frame.h"
#include "viewer/tui/page.h"
#include "viewer/tui/slow_frame.h"
#include "viewer/tui/table.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum slow_column {
    SLOW_TIME,
    SLOW_AGO,
    SLOW_TOOK,
    SLOW_MARK,
    SLOW_USUAL,
    SLOW_LENGTH,
    SLOW_PROCESS,
    SLOW_HOST,
    SLOW_REQUEST,
    SLOW_CAUSE,
    SLOW_WHY,
    SLOW_TAGS,
    SLOW_NOTE,
    SLOW_LOOP,
};

enum {
    NARROW_WHY = sizeof "off the CPU" - 1,
    PANE_TITLE_LINES = 5,
    MEASURED_ITEMS = 200, /* a fleet has tens of thousands */
};

/* In the order of their keys. One with a `most` is no wider than its longest cell. */
static const struct table_column page_columns[] = {
    {SLOW_TIME, "time", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_AGO, "", ALIGN_RIGHT, .wanted = 9, .rank = 4},
    {SLOW_TOOK, "work", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_MARK, "", ALIGN_LEFT, .wanted = 1},
    {SLOW_USUAL, "usually", ALIGN_RIGHT, .wanted = 8, .rank = 6},
    {SLOW_LENGTH, "length", ALIGN_RIGHT, .wanted = 8, .most = 8, .rank = 8},
    {SLOW_PROCESS, "process", ALIGN_PATH, .wanted = 18, .most = 40},
    {SLOW_HOST, "host", ALIGN_LEFT, .wanted = 10, .most = 32, .rank = 3},
    {SLOW_REQUEST, "request", ALIGN_PATH, .wanted = 12, .most = 40, .rank = 1},
    {SLOW_CAUSE, "cause", ALIGN_LEFT, .wanted = 24, .most = 60},
    {SLOW_WHY, "thread was", ALIGN_LEFT, .wanted = NARROW_WHY, .most = 19, .rank = 2},
    {SLOW_TAGS, "tags", ALIGN_LEFT, .wanted = 12, .most = 60, .rank = 3},
    {SLOW_NOTE, "note", ALIGN_LEFT, .wanted = 14, .most = 60, .rank = 7},
    {SLOW_LOOP, "loop", ALIGN_LEFT, .wanted = 12, .most = 24, .rank = 5},
};

/* What the cells are made from. */
struct source {
    const struct ui *ui;
    struct worst_frame worst, most_work; /* the header's figures, of one process */
};

bool slow_frames_are_of_several(const struct ui *ui)
{
    return ui->view.merged || ui->slow_frames_of_all;
}

static struct source source_of(const struct ui *ui)
{
    const struct view_state *view = &ui->view;
    if (slow_frames_are_of_several(ui))
        return (struct source){ui, .worst.ms = NAN};
    const struct summary *summary = view->process.summary;
    uint32_t loop = view_state_loop(view);
    struct worst_frame worst = worst_frame(summary, loop, view->span);
    return (struct source){
        ui, worst,
        loop_is_requests(summary, loop) ? worst : worst_frame_by_work(summary, loop, view->span)};
}

static const struct listed_frame *listed_at(const struct ui *ui, const struct ranked *item)
{
    return item ? &ui->slow_frames.items[item->index] : NULL;
}

const struct listed_frame *slow_frames_selected(const struct ui *ui)
{
    return listed_at(ui, list_selection(&ui->lists[PAGE_SLOW_FRAMES]));
}

static struct label why_label(const struct summary_slow_frame *frame, int width)
{
    if (slow_frame_is_from_outside(frame))
        return (struct label){""};
    const char *why =
        frame->reason == REASON_NO_CORE ? slow_frame_activity(frame) : slow_frame_why(frame);
    /* A narrow column shows "partly off", with no ellipsis. */
    return label_format("%.*s", (int)strlen(why) > width ? NARROW_WHY : width, why);
}

static struct label cell_of(const struct source *source, const struct listed_frame *listed, int key,
                            int width)
{
    const struct summary *summary = listed->process->summary;
    const struct summary_slow_frame *frame = listed->frame;
    const struct label blank = {""};
    switch ((enum slow_column)key) {
    case SLOW_TIME:
        return slow_frame_clock(summary, frame);
    case SLOW_AGO:
        return slow_frame_ago(listed->process, frame);
    case SLOW_TOOK:
        return label_ns(slow_frame_ns(frame));
    case SLOW_MARK:
        return frame == source->worst.kept || frame == source->most_work.kept ? label_format("*")
                                                                              : blank;
    case SLOW_USUAL:
        return label_ns(slow_frame_usual_ns(frame));
    case SLOW_LENGTH:
        return (double)frame->length_ns > 1.05 * (double)slow_frame_ns(frame)
                   ? label_ns(frame->length_ns)
                   : blank;
    case SLOW_PROCESS:
        return slow_frames_are_of_several(source->ui)
                   ? label_format("%s %u", summary->name, summary->pid)
                   : blank;
    case SLOW_HOST:
        return slow_frames_are_of_several(source->ui) ? label_format("%s", summary->host) : blank;
    case SLOW_REQUEST:
        return loop_is_requests(summary, frame->thread) ? label_path(summary, frame->request, width)
                                                        : blank;
    case SLOW_CAUSE:
        return slow_frame_cause_label(summary, frame, width);
    case SLOW_WHY:
        return why_label(frame, width);
    case SLOW_TAGS:
        return slow_frame_tags(summary, frame);
    case SLOW_NOTE:
        return frame->detail.notes.count ? label_cut(*frame->detail.notes.items, width, ALIGN_LEFT)
                                         : blank;
    case SLOW_LOOP:
        break;
    }
    return frame->thread == headline_loop(summary)
               ? blank
               : label_format("%s", summary->threads.items[frame->thread].name);
}

static void list_columns(const struct source *source, struct list *list)
{
    list_set_columns(list, page_columns, COUNT_OF(page_columns));
    struct table_column *shown = list->layout.columns.items;
    int longest[COUNT_OF(page_columns)] = {0};
    bool several_hosts = false;
    for (size_t i = 0; i < MIN(list->items.count, MEASURED_ITEMS); i++) {
        const struct listed_frame *listed = listed_at(source->ui, &list->items.items[i]);
        const struct summary *summary = listed->process->summary;
        several_hosts |= strcmp(summary->host, source->ui->view.process.summary->host) != 0;
        if (listed->frame->usual_length_ns)
            utf8_copy(shown[SLOW_TOOK].title, sizeof shown->title, "took");
        ARRAY_FOR_EACH (column, &list->layout.columns) {
            int width = label_width(cell_of(source, listed, column->key, column->most).text);
            longest[column->key] = MAX(longest[column->key], width);
        }
    }
    /* A server's header gives latencies, and its worst one must be found here. */
    const struct summary *summary = source->ui->view.process.summary;
    if (loop_is_requests(summary, headline_loop(summary)) && !source->ui->slow_frames_of_all) {
        utf8_copy(shown[SLOW_LENGTH].title, sizeof shown->title, "latency");
        shown[SLOW_LENGTH].rank = 1;
    }
    longest[SLOW_HOST] *= several_hosts;
    ARRAY_FOR_EACH (column, &list->layout.columns)
        if (column->most)
            table_column_limit(column, longest[column->key]);
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct list *list = context;
    const struct ranked *a = left, *b = right;
    int order = (a->weight < b->weight) - (a->weight > b->weight);
    order = order ? order : (a->index < b->index) - (a->index > b->index);
    return list->inverted ? -order : order;
}

static bool matches_filter(struct list *list, const struct source *source,
                           const struct listed_frame *listed)
{
    if (!filter_is_set(&list->filter))
        return true;
    struct text words = {0};
    ARRAY_FOR_EACH (note, &listed->frame->detail.notes)
        text_addf(&words, "%s ", *note);
    ARRAY_FOR_EACH (function, &listed->frame->detail.functions)
        text_addf(&words, "%s ", listed->frame->detail.names.items[function->name]);
    for (int key = SLOW_PROCESS; key <= SLOW_LOOP; key++)
        text_addf(&words, "%s ", cell_of(source, listed, key, 250).text);
    bool matches = filter_matches(&list->filter, text_string(&words));
    text_free(&words);
    return matches;
}

/* Until the user picks one, the selection is the frame that the header tells of, or the first. */
static void follow_header(const struct ui *ui, struct list *list)
{
    const struct process_view *most = view_state_most_notable(&ui->view, ui->slow_frames_of_all);
    size_t item = 0;
    for (size_t i = 0; most && list->layout.sort == SLOW_TIME && i < list->items.count; i++)
        item = listed_at(ui, &list->items.items[i])->frame == most->notable ? i : item;
    list_select(list, item);
    list->moved = false;
}

static bool is_listed(const struct ui *ui, const struct process_view *process)
{
    return ui->slow_frames_of_all || view_state_shows(&ui->view, process);
}

static void list_process(struct ui *ui, const struct source *source,
                         const struct process_view *process)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct view_state *view = &ui->view;
    /* A thread that marks no frames has none of its own, but may have served any request. */
    uint32_t loop = view->thread_key && !ui->slow_frames_of_all ? view_state_loop(view) : NO_INDEX;
    ARRAY_FOR_EACH (frame, &process->summary->slow_frames) {
        struct listed_frame listed = {process, frame};
        if (loop != NO_INDEX && strcmp(view->figures.summary->threads.items[loop].name,
                                       process->summary->threads.items[frame->thread].name) != 0)
            continue;
        if (!matches_filter(list, source, &listed))
            continue;
        list_add_item(list, slow_frame_id(process, frame), ui->slow_frames.count)->weight =
            list->layout.sort == SLOW_TOOK ? (double)slow_frame_ns(frame)
                                           : slow_frame_moment(process, frame);
        *or_die(array_push(&ui->slow_frames)) = listed;
    }
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    struct source source = source_of(ui);
    list->items.count = ui->slow_frames.count = 0;
    ARRAY_FOR_EACH (process, &ui->view.processes)
        if (is_listed(ui, process))
            list_process(ui, &source, process);
    if (list->items.count)
        qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, list);
    list_columns(&source, list);
    list_reselect(list);
    if (!list->moved)
        follow_header(ui, list);
}

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct source *source = context;
    const struct listed_frame *listed = listed_at(source->ui, item);
    bool outside = slow_frame_is_from_outside(listed->frame);
    int width = column->width;
    /* The cause of a frame from outside gives the reason too, and takes that column's room. */
    if (outside && column->key == SLOW_WHY)
        return;
    if (outside && column->key == SLOW_CAUSE && column[SLOW_WHY - SLOW_CAUSE].width)
        width += 1 + column[SLOW_WHY - SLOW_CAUSE].width;
    enum style style = column->rank <= 1 && !outside ? STYLE_PLAIN : STYLE_FAINT;
    if (column->key == SLOW_TOOK && listed->frame == listed->process->incident)
        style = STYLE_ALARM;
    canvas_cell(canvas, style, width, column->align,
                cell_of(source, listed, column->key, width).text);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    int most_lines = 0;
    ARRAY_FOR_EACH (listed, &ui->slow_frames)
        most_lines = MAX(most_lines, slow_frame_brief_lines(listed->frame));
    int pane_height = MIN(most_lines + PANE_TITLE_LINES, canvas->height / 2);
    struct canvas upper = canvas_region(canvas, canvas->height - pane_height);
    struct source source = source_of(ui);
    list_paint(list, &upper, paint_cell, &source);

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
    struct worst_frame worst = source_of(ui).worst;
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

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    (void)width;
    describe_worst(ui, caution);
    uint64_t count = 0;
    size_t kept = 0, runs = 0;
    ARRAY_FOR_EACH (process, &ui->view.processes) {
        if (!is_listed(ui, process))
            continue;
        count += process->summary->slow_frame_count;
        kept += process->summary->slow_frames.count;
        runs++;
    }
    line_add(status, 0, STYLE_PLAIN, "%" PRIu64 " slow %s%s in %s", count,
             view_state_noun(&ui->view), text_plural((double)count),
             runs == 1 ? "this run" : label_format("%zu processes", runs).text);
    if (count > kept)
        line_add(status, 1, STYLE_PLAIN, "; the latest and the worst of each age are kept");
}

const struct page slow_frames_page = {
    .title = "slow frames",
    .request_title = "slow requests",
    .hints = "Enter timeline  <> latest or worst  a all processes  / find  Esc back  w whole run  "
             "Tab process  "
             "Space pause  [] step  1-8 views",
    .is_list = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
