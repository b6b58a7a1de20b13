/* The columns of the slow frames' list: which there are, and what each shows for a frame. */
#include "viewer/tui/slow_columns.h"

#include "protocol/containers/utf8.h"
#include "viewer/tui/page.h"
#include "viewer/tui/slow_frame.h"
#include "viewer/tui/table.h"

#include <math.h>
#include <sys/param.h>

enum {
    NARROW_WHY = sizeof "off the CPU" - 1,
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

struct slow_columns slow_columns_of(const struct ui *ui)
{
    const struct view_state *view = &ui->view;
    if (slow_frames_are_of_several(ui))
        return (struct slow_columns){ui, .worst.ms = NAN};
    const struct summary *summary = view->process.summary;
    uint32_t loop = view_state_loop(view);
    struct worst_frame worst = worst_frame(summary, loop, view->span);
    return (struct slow_columns){
        ui, worst,
        loop_is_requests(summary, loop) ? worst : worst_frame_by_work(summary, loop, view->span)};
}

static struct label why_label(const struct summary_slow_frame *frame, int width)
{
    if (slow_frame_is_disturbed(frame))
        return (struct label){""};
    const char *why =
        frame->reason == REASON_NO_CORE ? slow_frame_activity(frame) : slow_frame_why(frame);
    /* A narrow column shows "partly off", with no ellipsis. */
    return label_format("%.*s", (int)strlen(why) > width ? NARROW_WHY : width, why);
}

static struct label cell_of(const struct slow_columns *table, const struct listed_frame *listed,
                            int key, int width)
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
        return frame == table->worst.kept || frame == table->most_work.kept ? label_format("*")
                                                                            : blank;
    case SLOW_USUAL:
        return label_ns(slow_frame_usual_ns(frame));
    case SLOW_LENGTH:
        return (double)frame->length_ns > 1.05 * (double)slow_frame_ns(frame)
                   ? label_ns(frame->length_ns)
                   : blank;
    case SLOW_PROCESS:
        return slow_frames_are_of_several(table->ui)
                   ? label_format("%s %u", summary->name, summary->pid)
                   : blank;
    case SLOW_HOST:
        return slow_frames_are_of_several(table->ui) ? label_format("%s", summary->host) : blank;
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

void slow_columns_list(const struct slow_columns *table, struct list *list)
{
    list_set_columns(list, page_columns, COUNT_OF(page_columns));
    struct table_column *shown = list->layout.columns.items;
    int longest[COUNT_OF(page_columns)] = {0};
    bool several_hosts = false;
    for (size_t i = 0; i < MIN(list->items.count, MEASURED_ITEMS); i++) {
        const struct listed_frame *listed = slow_frames_item(table->ui, &list->items.items[i]);
        const struct summary *summary = listed->process->summary;
        several_hosts |= strcmp(summary->host, table->ui->view.process.summary->host) != 0;
        if (listed->frame->usual_length_ns)
            utf8_copy(shown[SLOW_TOOK].title, sizeof shown->title, "took");
        ARRAY_FOR_EACH (column, &list->layout.columns) {
            int width = label_width(cell_of(table, listed, column->key, column->most).text);
            longest[column->key] = MAX(longest[column->key], width);
        }
    }
    /* A server's header gives latencies, and its worst one must be found here. */
    const struct summary *summary = table->ui->view.process.summary;
    if (loop_is_requests(summary, headline_loop(summary)) && !table->ui->slow_frames_of_all) {
        utf8_copy(shown[SLOW_LENGTH].title, sizeof shown->title, "latency");
        shown[SLOW_LENGTH].rank = 1;
    }
    longest[SLOW_HOST] *= several_hosts;
    ARRAY_FOR_EACH (column, &list->layout.columns)
        if (column->most)
            table_column_limit(column, longest[column->key]);
}

bool slow_columns_match(struct list *list, const struct slow_columns *table,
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
        text_addf(&words, "%s ", cell_of(table, listed, key, 250).text);
    bool matches = filter_matches(&list->filter, text_string(&words));
    text_free(&words);
    return matches;
}

void slow_columns_paint(const void *context, const struct ranked *item,
                        const struct table_column *column, struct canvas *canvas)
{
    const struct slow_columns *table = context;
    const struct listed_frame *listed = slow_frames_item(table->ui, item);
    bool disturbed = slow_frame_is_disturbed(listed->frame);
    int width = column->width;
    /* The cause of a disturbed frame gives the reason too, and takes that column's room. */
    if (disturbed && column->key == SLOW_WHY)
        return;
    if (disturbed && column->key == SLOW_CAUSE && column[SLOW_WHY - SLOW_CAUSE].width)
        width += 1 + column[SLOW_WHY - SLOW_CAUSE].width;
    enum style style = column->rank <= 1 && !disturbed ? STYLE_PLAIN : STYLE_FAINT;
    if (column->key == SLOW_TOOK && listed->frame == listed->process->incident)
        style = STYLE_ALARM;
    canvas_cell(canvas, style, width, column->align,
                cell_of(table, listed, column->key, width).text);
}
