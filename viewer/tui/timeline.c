/* The slow frame that Enter opened: its timeline, and a page with all that is known of it. */
#include "viewer/tui/page.h"
#include "viewer/tui/slow_frame.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    LEAST_FINDINGS_LINES = 3 /* a blank, the titles and the cause */
};

/* It holds the summary, so that the frame stays however many slow ones come after it. */
static void hold_frame(struct opened_frame *opened, const struct summary *summary,
                       const struct summary_slow_frame *frame)
{
    struct summary *earlier = opened->summary;
    opened->summary = summary_hold((struct summary *)summary);
    opened->frame = frame;
    summary_free(earlier);
    timeline_build(&opened->lanes.timeline, summary, frame);
    lanes_reset(&opened->lanes);
}

void opened_frame_choose(struct ui *ui)
{
    ui->lists[PAGE_SLOW_FRAMES].moved = true;
    const struct listed_frame *listed = slow_frames_selected(ui);
    hold_frame(&ui->opened, listed->process->summary, listed->frame);
}

void opened_frame_free(struct opened_frame *opened)
{
    timeline_free(&opened->lanes.timeline);
    summary_free(opened->summary);
}

/* A detail that came late is in the latest summary, also while an earlier one is shown. */
static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    struct opened_frame *opened = &ui->opened;
    const struct summary *latest = fleet_find(ui_fleet(ui), ui->view.process_id)->summary;
    ARRAY_FOR_EACH (frame, &latest->slow_frames)
        if (frame->id == opened->frame->id && frame->detail.lanes.count &&
            !opened->frame->detail.lanes.count)
            hold_frame(opened, latest, frame);
}

static const char *why_no_timeline(const struct ui *ui)
{
    const struct process *process = fleet_find(&ui->playback.fleet, ui->view.process_id);
    bool still_kept = false;
    ARRAY_FOR_EACH (frame, &process->summary->slow_frames)
        still_kept |= frame->id == ui->opened.frame->id;
    if (still_kept && !process->recorded && !process_has_ended(process, ui->now_ns))
        return "Its timeline has not arrived yet. The program sends a few at a time, the worst "
               "first; an older libprof sends none.";
    return "No summary that was received has its timeline.";
}

static void paint_timeline(struct ui *ui, struct canvas *canvas)
{
    struct opened_frame *opened = &ui->opened;
    slow_frame_paint_title(opened->summary, opened->frame, ui->view.merged, canvas);
    if (opened->frame->detail.lanes.count) {
        struct canvas region = canvas_region(canvas, canvas_lines_left(canvas));
        lanes_paint(&opened->lanes, &region);
        canvas->line += region.line;
    } else {
        canvas_note(canvas, why_no_timeline(ui));
    }
    if (canvas_lines_left(canvas) < LEAST_FINDINGS_LINES)
        return;
    canvas_next_line(canvas);
    slow_frame_paint_findings(opened->summary, opened->frame, true, canvas);
}

static void describe_bar(const struct timeline_bar *bar, int width, struct line *line)
{
    const struct summary_call *call = &bar->call;
    struct label extent =
        call->count ? label_format("  %" PRIu64 " short call%s within %s", call->count,
                                   text_plural((double)call->count), label_ns(call->length_ns).text)
                    : label_format("  one %s of %s", bar->unscoped ? "stretch" : "call",
                                   label_ns(call->length_ns).text);
    line_add(line, 0, STYLE_STRONG, "%s",
             label_cut(bar->name, width - label_width(extent.text), ALIGN_LEFT).text);
    line_add(line, 0, STYLE_PLAIN, "%s", extent.text);
    line_add(line, 2, STYLE_PLAIN, ", from %s%s", label_ns(call->start_ns).text,
             call->idle ? ", idle" : "");
    if (bar->cause)
        line_add(line, 1, STYLE_ALARM, "  the cause");
}

static void describe_timeline(const struct ui *ui, int width, struct line *status,
                              struct line *caution)
{
    const struct lanes *lanes = &ui->opened.lanes;
    const struct timeline *timeline = &lanes->timeline;
    if (!timeline->rows.count)
        return;
    if (lanes->bar == NO_INDEX)
        line_add(status, 0, STYLE_FAINT, "No call was long enough to be kept");
    else
        describe_bar(&timeline->bars.items[lanes->bar], width, status);
    const struct summary_lane *lane =
        &timeline->detail->lanes.items[timeline->rows.items[lanes->row].lane];
    if (lane->tid)
        line_add(status, 3, STYLE_FAINT, "  on %s %u", lane->name, lane->tid);
    else
        line_add(status, 3, STYLE_FAINT, "  %s", lane->name);

    lanes_describe_bars(lanes, caution);
    long below = (long)timeline->rows.count - lanes->scroll - lanes->height;
    caution->rightwards = true;
    if (lanes->scroll)
        line_add(caution, 0, STYLE_FAINT, "↑ %u more ", lanes->scroll);
    if (below > 0)
        line_add(caution, 0, STYLE_FAINT, "↓ %ld more ", below);
}

static void paint_findings(struct ui *ui, struct canvas *canvas)
{
    slow_frame_paint_title(ui->opened.summary, ui->opened.frame, ui->view.merged, canvas);
    slow_frame_paint_findings(ui->opened.summary, ui->opened.frame, false, canvas);
}

const struct page timeline_page = {
    .title = "timeline",
    .hints = "Arrows select  +- zoom  z fit  <> pan  Enter details  Esc back",
    .chart = &lanes_chart,
    .arrange = arrange,
    .paint = paint_timeline,
    .describe = describe_timeline,
};

const struct page slow_frame_page = {
    .title = "slow frame",
    .request_title = "slow request",
    .hints = "Esc back  ↑↓ scroll",
    .arrange = arrange,
    .paint = paint_findings,
};
