/* The page's flame graph and timelines. Both are boxes whose places are fractions of the whole
 * width, so that the style sheet can fit them to any page, and zoom. */
#include "viewer/export/html/html.h"

#include "protocol/report/findings.h"
#include "viewer/base/or_die.h"
#include "viewer/chart/flame.h"
#include "viewer/chart/timeline.h"

#include <inttypes.h>
#include <sys/param.h>

#define NARROWEST_BOX 0.0005

enum {
    AXIS_MARKS = 5,
    TINTS = 4,
};

struct box {
    const char *class, *name;
    double start, width;
    uint32_t row;
    struct text *figures; /* printable, for its tooltip; it is left empty */
};

static void write_box(struct box box, struct text *out)
{
    text_addf(out, "<button class=\"%s t%u\" style=\"--x:%.6f;--w:%.6f;--d:%u\" title=\"",
              box.class, (unsigned)(hash_text(0, box.name) % TINTS), box.start,
              MAX(box.width, 1e-6), box.row);
    html_add_name(out, box.name);
    text_add(out, ": ");
    html_move_text(out, box.figures);
    text_add(out, "\">");
    html_add_name(out, box.name);
    text_add(out, "</button>\n");
}

static void write_flame_box(const struct figures *calls, const struct flame *flame,
                            const struct flame_box *box, struct text *out)
{
    double all_ms = flame->boxes.items->width_ms;
    const struct row *row = box->row == NO_INDEX ? NULL : &calls->rows.items[box->row];
    bool is_estimate = row && row_is_estimate(row);
    struct text name = {0}, figures = {0};
    text_addf(&name, "%s%s", row ? row->name : "all work", row ? row_remark(row) : "");
    text_add(&figures, is_estimate ? "about " : "");
    duration_write(box->width_ms, &figures);
    text_add(&figures, ", ");
    unit_write(UNIT_PERCENT, 100 * box->width_ms / all_ms, &figures);
    const char *class = is_estimate ? "estimate" : "scope";
    write_box((struct box){row ? class : "idle", text_string(&name), box->start_ms / all_ms,
                           box->width_ms / all_ms, box->depth, &figures},
              out);
    text_free(&name);
}

void html_write_flame(const struct report_entry *entry, struct text *out)
{
    struct figures calls = {0};
    struct flame flame = {0};
    struct text boxes = {0};
    or_die(figures_compute(&calls, entry->figures.summary,
                           (struct figures_request){TREE_CALLS, NO_INDEX, HALF_CUT, true}));
    flame_build(&flame, &calls, SPAN_RUN);
    uint32_t rows = 0;
    ARRAY_FOR_EACH (box, &flame.boxes) {
        if (box->width_ms < NARROWEST_BOX * flame.boxes.items->width_ms)
            continue;
        write_flame_box(&calls, &flame, box, &boxes);
        rows = MAX(rows, box->depth + 1);
    }
    or_die(!boxes.failed);
    if (rows)
        text_addf(out,
                  "<h2>Flame graph</h2>\n<div class=\"chart\" style=\"--rows:%u\">\n%s</div>\n"
                  "<p class=\"note\">The work of all threads, without idle time. Scopes are "
                  "orange%s. Click a box to zoom, and again to go back.</p>\n",
                  rows, text_string(&boxes),
                  calls.summary->samples.count ? ", and sampled functions blue" : "");
    text_free(&boxes);
    flame_free(&flame);
    figures_free(&calls);
}

static void write_axis(const struct timeline *timeline, struct text *out)
{
    double length_ns = (double)timeline->length_ns;
    double step_ns = timeline_axis_step_ns((struct timeline_range){0, length_ns}, AXIS_MARKS);
    for (int mark = 0; mark <= AXIS_MARKS && mark * step_ns < 0.85 * length_ns; mark++) {
        text_addf(out, "<span class=\"mark\" style=\"--x:%.6f\">", mark * step_ns / length_ns);
        unit_write(UNIT_MS, mark * step_ns / 1e6, out);
        text_add(out, "</span>");
    }
}

static void write_bar(const struct timeline *timeline, const struct timeline_bar *bar, uint32_t row,
                      struct text *out)
{
    double length_ns = (double)timeline->length_ns;
    struct text figures = {0};
    if (bar->call.count)
        text_addf(&figures, "%" PRIu64 " short calls within ", bar->call.count);
    duration_write((double)bar->call.length_ns / 1e6, &figures);
    findings_write_ns(", from ", bar->call.start_ns, &figures);
    const char *class = bar->call.idle ? "idle" : bar->call.count ? "call many" : "call";
    write_box((struct box){bar->cause ? "cause" : class, bar->name,
                           (double)bar->call.start_ns / length_ns,
                           (double)bar->call.length_ns / length_ns, row, &figures},
              out);
}

/* The axis has a row, and so has the name of each lane. */
static void write_timeline(const struct summary *summary, const struct summary_slow_frame *frame,
                           struct text *out)
{
    struct timeline timeline = {0};
    struct text boxes = {0};
    timeline_build(&timeline, summary, frame);
    uint32_t rows = 1, lane = NO_INDEX;
    for (size_t i = 0; timeline.length_ns && i < timeline.rows.count; i++, rows++) {
        const struct timeline_row *row = &timeline.rows.items[i];
        if (row->lane != lane) {
            lane = row->lane;
            text_addf(&boxes, "<span class=\"lane\" style=\"--d:%u\">", rows++);
            html_add_name(&boxes, frame->detail.lanes.items[lane].name);
            text_addf(&boxes, " %u</span>\n", frame->detail.lanes.items[lane].tid);
        }
        for (uint32_t bar = row->first; bar < row->end; bar++)
            write_bar(&timeline, &timeline.bars.items[bar], rows, &boxes);
    }
    or_die(!boxes.failed);
    if (timeline.bars.count && timeline.length_ns) {
        text_addf(out, "<div class=\"chart timeline\" style=\"--rows:%u\">\n", rows);
        write_axis(&timeline, out);
        text_addf(out, "%s</div>\n", text_string(&boxes));
    }
    text_free(&boxes);
    timeline_free(&timeline);
}

static void write_frame_functions(const struct summary_slow_frame *frame, struct text *out)
{
    struct text lines = {0};
    ARRAY_FOR_EACH (function, &frame->detail.functions) {
        text_add_spaces(&lines, 2 * (size_t)function->depth + 2);
        text_add_printable(&lines, frame->detail.names.items[function->name]);
        findings_write_ns("  ~", function->total_ns, &lines);
        text_add(&lines, "\n");
    }
    if (!text_length(&lines))
        return;
    text_add(out, "<details><summary>Sampled functions</summary>");
    html_move_lines(out, "", &lines);
    text_add(out, "</details>\n");
}

static void write_slow_frame(const struct report_entry *entry,
                             const struct summary_slow_frame *frame, bool open, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text lines = {0}, cause = {0};
    findings_write_slow_frame(summary, &entry->text, frame, &lines);
    slow_frame_cause_write(summary, frame, &cause);
    text_add(out, "<details class=\"slow\" id=\"");
    html_add_frame_id(out, summary, frame);
    text_addf(out, "\"%s><summary><b>", open ? " open" : "");
    unit_write(UNIT_MS, (double)slow_frame_ns(frame) / 1e6, out);
    text_add(out, "</b> <code>");
    html_add_name(out, text_string(&cause));
    text_add(out, "</code> <small>");
    findings_write_time(summary, &entry->text, frame->uptime_ns, out);
    text_add(out, "</small></summary>\n");
    html_move_lines(out, "", &lines);
    write_timeline(summary, frame, out);
    write_frame_functions(frame, out);
    text_add(out, "</details>\n");
    text_free(&cause);
}

void html_write_slow_frames(const struct report_entry *entry, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    slow_frame_list worst = {0};
    or_die(findings_sort_slow_frames(summary, &worst));
    if (worst.count)
        text_addf(out, "<h2>%s %s</h2>\n", summary->slow_frame_count ? "Slow" : "The worst",
                  findings_slow_kinds(summary));
    for (size_t i = 0; i < worst.count; i++)
        write_slow_frame(entry, worst.items[i], i == 0, out);
    if (worst.count < summary->slow_frame_count && worst.count)
        text_addf(out, "<p class=\"note\">The program kept these of %" PRIu64 ".</p>\n",
                  summary->slow_frame_count);
    array_free(&worst);
}
