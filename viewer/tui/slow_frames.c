/* The slow frames that a process has kept, and where the time of the selected one went. */
#include "protocol/containers/utf8.h"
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
};

/* In the order of their keys. One with a `most` is no wider than its longest cell. */
static const struct table_column page_columns[] = {
    {SLOW_TIME, "time", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_AGO, "", ALIGN_RIGHT, .wanted = 9, .rank = 4},
    {SLOW_TOOK, "work", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_MARK, "", ALIGN_LEFT, .wanted = 1},
    {SLOW_USUAL, "usually", ALIGN_RIGHT, .wanted = 8, .rank = 6},
    {SLOW_LENGTH, "length", ALIGN_RIGHT, .wanted = 8, .most = 8, .rank = 8},
    {SLOW_REQUEST, "request", ALIGN_PATH, .wanted = 12, .most = 40, .rank = 1},
    {SLOW_CAUSE, "cause", ALIGN_LEFT, .wanted = 24, .most = 60},
    {SLOW_WHY, "thread was", ALIGN_LEFT, .wanted = NARROW_WHY, .most = 19, .rank = 2},
    {SLOW_TAGS, "tags", ALIGN_LEFT, .wanted = 12, .most = 60, .rank = 3},
    {SLOW_NOTE, "note", ALIGN_LEFT, .wanted = 14, .most = 60, .rank = 7},
    {SLOW_LOOP, "loop", ALIGN_LEFT, .wanted = 12, .most = 24, .rank = 5},
};

/* What the cells are made from. */
struct source {
    const struct process_view *process;
    struct worst_frame worst, most_work; /* the header's figures */
};

static struct source source_of(const struct view_state *view)
{
    const struct summary *summary = view->process.summary;
    uint32_t loop = view_state_loop(view);
    struct worst_frame worst = worst_frame(summary, loop, view->span);
    return (struct source){
        &view->process, worst,
        loop_is_requests(summary, loop) ? worst : worst_frame_by_work(summary, loop, view->span)};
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

static struct label cell_of(const struct source *source, const struct summary_slow_frame *frame,
                            int key, int width)
{
    const struct summary *summary = source->process->summary;
    const struct label blank = {""};
    switch ((enum slow_column)key) {
    case SLOW_TIME:
        return slow_frame_clock(summary, frame);
    case SLOW_AGO:
        return slow_frame_ago(source->process, frame);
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
    const struct summary *summary = source->process->summary;
    list_set_columns(list, page_columns, COUNT_OF(page_columns));
    struct table_column *listed = list->layout.columns.items;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (frame->usual_length_ns)
            utf8_copy(listed[SLOW_TOOK].title, sizeof listed->title, "took");
    /* A server's header gives latencies, and its worst one must be found here. */
    if (loop_is_requests(summary, headline_loop(summary))) {
        utf8_copy(listed[SLOW_LENGTH].title, sizeof listed->title, "latency");
        listed[SLOW_LENGTH].rank = 1;
    }
    ARRAY_FOR_EACH (column, &list->layout.columns) {
        int longest = 0;
        ARRAY_FOR_EACH (frame, &summary->slow_frames) {
            int width = label_width(cell_of(source, frame, column->key, column->most).text);
            longest = MAX(longest, width);
        }
        if (column->most)
            table_column_limit(column, longest);
    }
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct list *list = context;
    const struct ranked *a = left, *b = right;
    int order = (a->weight < b->weight) - (a->weight > b->weight);
    order = order ? order : (a->index < b->index) - (a->index > b->index);
    return list->inverted ? -order : order;
}

static bool matches_filter(const struct list *list, const struct source *source,
                           const struct summary_slow_frame *frame)
{
    ARRAY_FOR_EACH (note, &frame->detail.notes)
        if (list_matches(list, *note))
            return true;
    for (int key = SLOW_REQUEST; key <= SLOW_LOOP; key++)
        if (list_matches(list, cell_of(source, frame, key, 250).text))
            return true;
    return false;
}

/* Until the user picks one, the selection is the frame that the header tells of, or the first. */
static void follow_header(const struct summary *summary, struct list *list)
{
    const struct summary_slow_frame *notable = notable_slow_frame(summary);
    size_t item = 0;
    for (size_t i = 0; notable && list->layout.sort == SLOW_TIME && i < list->items.count; i++)
        item = list->items.items[i].id == notable->id ? i : item;
    list_select(list, item);
    list->moved = false;
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct summary *summary = ui->view.process.summary;
    struct source source = source_of(&ui->view);
    /* A thread that marks no frames has none of its own, but may have served any request. */
    uint32_t chosen = ui->view.thread_key ? view_state_loop(&ui->view) : NO_INDEX;
    list_columns(&source, list);
    list->items.count = 0;
    for (size_t i = 0; i < summary->slow_frames.count; i++) {
        const struct summary_slow_frame *frame = &summary->slow_frames.items[i];
        if ((chosen == NO_INDEX || chosen == frame->thread) && matches_filter(list, &source, frame))
            list_add_item(list, frame->id, i)->weight =
                (double)(list->layout.sort == SLOW_TOOK ? slow_frame_ns(frame) : frame->uptime_ns);
    }
    if (list->items.count)
        qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, list);
    list_reselect(list);
    if (!list->moved)
        follow_header(summary, list);
}

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct source *source = context;
    const struct summary_slow_frame *frame =
        &source->process->summary->slow_frames.items[item->index];
    bool outside = slow_frame_is_from_outside(frame);
    int width = column->width;
    /* The cause of a frame from outside gives the reason too, and takes that column's room. */
    if (outside && column->key == SLOW_WHY)
        return;
    if (outside && column->key == SLOW_CAUSE && column[SLOW_WHY - SLOW_CAUSE].width)
        width += 1 + column[SLOW_WHY - SLOW_CAUSE].width;
    canvas_cell(canvas, column->rank <= 1 && !outside ? STYLE_PLAIN : STYLE_FAINT, width,
                column->align, cell_of(source, frame, column->key, width).text);
}

const struct summary_slow_frame *slow_frames_selected(const struct ui *ui)
{
    const struct ranked *item = list_selection(&ui->lists[PAGE_SLOW_FRAMES]);
    return item ? &ui->view.process.summary->slow_frames.items[item->index] : NULL;
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct summary *summary = ui->view.process.summary;
    size_t most_lines = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        most_lines = MAX(most_lines, frame->scopes.count + (frame->detail.notes.count > 0));
    int pane_height = MIN((int)most_lines + PANE_TITLE_LINES, canvas->height / 2);
    struct canvas upper = canvas_region(canvas, canvas->height - pane_height);
    struct source source = source_of(&ui->view);
    list_paint(list, &upper, paint_cell, &source);

    canvas->line = upper.line;
    if (list_selection(list)) {
        slow_frame_paint_title(summary, slow_frames_selected(ui), canvas);
        slow_frame_paint_findings(summary, slow_frames_selected(ui), true, canvas);
    } else if (!text_length(&list->filter)) {
        canvas_note(canvas, label_format("No slow %s so far. The program keeps its latest and its "
                                         "worst, also while nobody watches. PROF_SLOW_MS sets what "
                                         "counts as slow.",
                                         view_state_noun(&ui->view))
                                .text);
    }
}

/* Says where the header's worst frame is. */
static void describe_worst(const struct view_state *view, struct line *line)
{
    struct worst_frame worst = source_of(view).worst;
    struct loop_figures loop =
        loop_figures(view->process.summary, view_state_loop(view), view->span);
    if (isnan(worst.ms))
        return;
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
    const struct summary *summary = ui->view.process.summary;
    describe_worst(&ui->view, caution);
    line_add(status, 0, STYLE_PLAIN, "%" PRIu64 " slow %s%s in this run", summary->slow_frame_count,
             view_state_noun(&ui->view), text_plural((double)summary->slow_frame_count));
    if (summary->slow_frame_count > summary->slow_frames.count)
        line_add(status, 1, STYLE_PLAIN, "; the latest and the worst of each age are kept");
}

const struct page slow_frames_page = {
    .title = "slow frames",
    .request_title = "slow requests",
    .hints = "Enter timeline  <> latest or worst  / find  Esc back  w whole run  Tab process  "
             "Space pause  [] step  1-6 views",
    .is_list = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
