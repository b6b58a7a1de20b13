/* The slow frames that a process has kept, and where the time of the selected one went. */
#include "viewer/tui/page.h"

#include <inttypes.h>
#include <sys/param.h>

enum slow_column {
    SLOW_TIME,
    SLOW_AGO,
    SLOW_WORK,
    SLOW_USUAL,
    SLOW_CAUSE,
    SLOW_ACTIVITY,
    SLOW_TAGS,
    SLOW_THREAD,
};

enum {
    NARROW_ACTIVITY = sizeof "off the CPU" - 1
};

static const struct table_column page_columns[] = {
    {SLOW_TIME, "time", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_AGO, "", ALIGN_RIGHT, .wanted = 9, .rank = 3},
    {SLOW_WORK, "work", ALIGN_RIGHT, .wanted = 8, .sortable = true},
    {SLOW_USUAL, "usually", ALIGN_RIGHT, .wanted = 8, .rank = 5},
    {SLOW_CAUSE, " cause", ALIGN_LEFT, .wanted = 22, .most = 48},
    {SLOW_ACTIVITY, "thread was", ALIGN_LEFT, .wanted = NARROW_ACTIVITY, .most = 19, .rank = 2},
    {SLOW_TAGS, "tags", ALIGN_LEFT, .wanted = 14, .most = 60, .rank = 4},
    {SLOW_THREAD, "loop", ALIGN_LEFT, .wanted = 15, .rank = 6},
};

enum {
    FIGURE_WIDTH = 8,
    WIDEST_PATH = 48,
    WIDEST_BAR = 30,
    PANE_TITLE_LINES = 4,
};

static double ms_before_summary(const struct process_view *process,
                                const struct summary_slow_frame *frame)
{
    uint64_t uptime_ns = process->summary->uptime_ns;
    return (double)(uptime_ns - MIN(frame->uptime_ns, uptime_ns)) / 1e6;
}

static struct label frame_ago(const struct process_view *process,
                              const struct summary_slow_frame *frame)
{
    return label_ago(ms_before_summary(process, frame) + process->unheard_ms);
}

static struct label frame_clock(const struct process_view *process,
                                const struct summary_slow_frame *frame)
{
    return label_clock(process->summary->time_ms - (uint64_t)ms_before_summary(process, frame));
}

static struct label frame_tags(const struct summary *summary,
                               const struct summary_slow_frame *frame)
{
    struct text text = {0};
    ARRAY_FOR_EACH (index, &frame->tags)
        text_addf(&text, "%s%s=%s", text_length(&text) ? " " : "", summary->tags.items[*index].key,
                  summary->tags.items[*index].value);
    return label_from(&text);
}

/* The worst of the latest burst, so that a mild slow frame does not hide a bad one before it. */
static const struct summary_slow_frame *notable_frame(const struct summary *summary)
{
    const uint64_t burst_ns = 5000000000;
    const struct summary_slow_frame *latest =
        &summary->slow_frames.items[summary->slow_frames.count - 1];
    const struct summary_slow_frame *worst = latest;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (frame->uptime_ns + burst_ns > latest->uptime_ns && frame->work_ns > worst->work_ns)
            worst = frame;
    return worst;
}

void slow_frame_headline(const struct process_view *process, struct line *line)
{
    const struct summary *summary = process->summary;
    if (!summary->slow_frames.count) {
        line_add(line, 0, STYLE_FAINT, "no slow frame so far");
        return;
    }
    const struct summary_slow_frame *frame = notable_frame(summary);
    line_add(line, 0, STYLE_WARNING, "slow %s:", frame_ago(process, frame).text);
    line_add(line, 0, STYLE_PLAIN, " %s", label_ns(frame->work_ns).text);
    if (!frame->scopes.count)
        return;
    const struct summary_blame *blame = &frame->scopes.items[0];
    line_add(line, 1, STYLE_PLAIN, ", %s", label_path(summary, blame->path, 28).text);
    line_add(line, 3, STYLE_PLAIN, " %s", label_ns(blame->self_ns).text);
    line_add(line, 4, STYLE_FAINT, " (usually %s)", label_ns(blame->usual_ns).text);
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct list *list = context;
    const struct ranked *a = left, *b = right;
    int order = (a->weight < b->weight) - (a->weight > b->weight);
    order = order ? order : (a->index < b->index) - (a->index > b->index);
    return list->inverted ? -order : order;
}

static bool matches_filter(const struct list *list, const struct summary *summary,
                           const struct summary_slow_frame *frame)
{
    return list_matches(list, frame_tags(summary, frame).text) ||
           (frame->scopes.count &&
            list_matches(list, label_path(summary, frame->scopes.items[0].path, 250).text));
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct summary *summary = ui->view.process.summary;
    uint32_t chosen = ui->view.figures.request.thread;
    list_set_columns(list, page_columns, COUNT_OF(page_columns));
    list->items.count = 0;
    for (size_t i = 0; i < summary->slow_frames.count; i++) {
        const struct summary_slow_frame *frame = &summary->slow_frames.items[i];
        if ((chosen == NO_INDEX || chosen == frame->thread) && matches_filter(list, summary, frame))
            list_add_item(list, frame->id, i)->weight =
                (double)(list->layout.sort == SLOW_WORK ? frame->work_ns : frame->uptime_ns);
    }
    if (list->items.count)
        qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, list);
    /* Until the user picks one, the pane follows the latest. */
    if (!list->moved && list->items.count)
        list->selected_id = list->items.items[0].id;
    list_reselect(list);
}

static struct label cell_of(const struct process_view *process,
                            const struct summary_slow_frame *frame,
                            const struct table_column *column)
{
    const struct summary *summary = process->summary;
    const char *activity = slow_frame_activity(frame);
    switch ((enum slow_column)column->key) {
    case SLOW_TIME:
        return frame_clock(process, frame);
    case SLOW_AGO:
        return frame_ago(process, frame);
    case SLOW_WORK:
        return label_ns(frame->work_ns);
    case SLOW_USUAL:
        return label_ns(frame->usual_work_ns);
    case SLOW_CAUSE:
        return label_format(
            " %s", frame->scopes.count
                       ? label_path(summary, frame->scopes.items[0].path, column->width - 1).text
                       : "");
    case SLOW_ACTIVITY:
        /* A narrow column shows "partly off", with no ellipsis. */
        return label_format("%.*s",
                            (int)strlen(activity) > column->width ? NARROW_ACTIVITY : column->width,
                            activity);
    case SLOW_TAGS:
        return frame_tags(summary, frame);
    case SLOW_THREAD:
        break;
    }
    return label_format("%s", summary->threads.items[frame->thread].name);
}

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct process_view *process = context;
    const struct summary_slow_frame *frame = &process->summary->slow_frames.items[item->index];
    canvas_cell(canvas, column->sortable || column->key == SLOW_CAUSE ? STYLE_PLAIN : STYLE_FAINT,
                column->width, column->align, cell_of(process, frame, column).text);
}

static void paint_blames(const struct summary *summary, const struct summary_slow_frame *frame,
                         struct canvas *canvas)
{
    int path_width = MAX(10, MIN(canvas->width * 2 / 5, WIDEST_PATH));
    canvas->x = 3;
    canvas_cell(canvas, STYLE_FAINT, path_width, ALIGN_LEFT, "where the time went");
    canvas_cell(canvas, STYLE_FAINT, FIGURE_WIDTH, ALIGN_RIGHT, "self");
    canvas_cell(canvas, STYLE_FAINT, FIGURE_WIDTH, ALIGN_RIGHT, "usually");
    canvas_next_line(canvas);
    ARRAY_FOR_EACH (blame, &frame->scopes) {
        canvas->x = 3;
        canvas_cell(canvas, STYLE_PLAIN, path_width, ALIGN_PATH,
                    label_path(summary, blame->path, path_width).text);
        canvas_cell(canvas, STYLE_PLAIN, FIGURE_WIDTH, ALIGN_RIGHT, label_ns(blame->self_ns).text);
        canvas_cell(canvas, STYLE_FAINT, FIGURE_WIDTH, ALIGN_RIGHT, label_ns(blame->usual_ns).text);
        canvas->x++;
        int bar_width = MIN(canvas->width - canvas->x - 1, WIDEST_BAR);
        canvas_put(canvas, STYLE_ACCENT,
                   label_bar((double)blame->self_ns / (double)frame->work_ns, bar_width).text);
        canvas_next_line(canvas);
    }
}

static void paint_frame(const struct process_view *process, const struct summary_slow_frame *frame,
                        struct canvas *canvas)
{
    const struct summary *summary = process->summary;
    struct label tags = frame_tags(summary, frame);
    canvas_title(canvas,
                 label_format("%s on %s: %s of work (usually %s), %s%s%.400s",
                              frame_clock(process, frame).text,
                              summary->threads.items[frame->thread].name,
                              label_ns(frame->work_ns).text, label_ns(frame->usual_work_ns).text,
                              slow_frame_activity(frame), *tags.text ? ", " : "", tags.text)
                     .text);
    paint_blames(summary, frame, canvas);
}

static const struct summary_slow_frame *selected_frame(const struct ui *ui)
{
    ARRAY_FOR_EACH (frame, &ui->view.process.summary->slow_frames)
        if (frame->id == ui->lists[PAGE_SLOW_FRAMES].selected_id)
            return frame;
    return NULL;
}

static void paint_list(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_SLOW_FRAMES];
    const struct summary *summary = ui->view.process.summary;
    size_t most_blames = 0;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        most_blames = MAX(most_blames, frame->scopes.count);
    int pane_height = MIN((int)most_blames + PANE_TITLE_LINES, canvas->height / 2);
    struct canvas upper = canvas_region(canvas, canvas->height - pane_height);
    list_paint(list, &upper, paint_cell, &ui->view.process);

    canvas->line = upper.line;
    if (list_selection(list))
        paint_frame(&ui->view.process, selected_frame(ui), canvas);
    else if (!text_length(&list->filter))
        canvas_note(canvas,
                    "No slow frame so far. The program keeps its latest and its worst, also while "
                    "nobody watches. PROF_SLOW_MS sets what counts as slow.");
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    (void)width, (void)caution;
    const struct summary *summary = ui->view.process.summary;
    line_add(status, 0, STYLE_PLAIN, "%" PRIu64 " slow frame%s in this run",
             summary->slow_frame_count, text_plural((double)summary->slow_frame_count));
    if (summary->slow_frame_count > summary->slow_frames.count)
        line_add(status, 1, STYLE_PLAIN, "; the latest and the worst are kept");
}

static void paint_one(struct ui *ui, struct canvas *canvas)
{
    if (selected_frame(ui))
        paint_frame(&ui->view.process, selected_frame(ui), canvas);
    else
        canvas_title(canvas, "This summary does not hold that frame.");
}

const struct page slow_frames_page = {
    .title = "slow frames",
    .hints = "<> latest or worst  Enter details  / find  Esc back  Tab process  Space pause  "
             "[] step  1-6 views",
    .is_list = true,
    .arrange = arrange,
    .paint = paint_list,
    .describe = describe,
};

const struct page slow_frame_page = {
    .title = "slow frame",
    .hints = "Esc back  ↑↓ scroll",
    .paint = paint_one,
};
