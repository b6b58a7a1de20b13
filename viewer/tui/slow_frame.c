/* What is said of one slow frame, on whichever page. */
#include "viewer/tui/slow_frame.h"

#include "protocol/report/stall.h"
#include "viewer/model/live/incident.h"
#include "viewer/tui/names.h"
#include "viewer/tui/page.h"
#include "viewer/tui/table.h"

#include <math.h>
#include <sys/param.h>

#define NOTE "note: "

enum {
    BRIEF_FUNCTIONS = 8,
    HEADLINE_CAUSE_WIDTH = 34,
};

struct label slow_frame_ago(const struct process_view *process,
                            const struct summary_slow_frame *frame)
{
    return label_ago(slow_frame_age_ms(process, frame));
}

struct label slow_frame_clock(const struct summary *summary, const struct summary_slow_frame *frame)
{
    return label_clock((uint64_t)summary_unix_ms(summary, frame->uptime_ns));
}

struct label slow_frame_tags(const struct summary *summary, const struct summary_slow_frame *frame)
{
    struct text text = {0};
    ARRAY_FOR_EACH (index, &frame->tags)
        text_addf(&text, "%s%s=%s", text_length(&text) ? " " : "", summary->tags.items[*index].key,
                  summary->tags.items[*index].value);
    return label_from(&text);
}

struct label slow_frame_cause_label(const struct summary *summary,
                                    const struct summary_slow_frame *frame, int width)
{
    struct text text = {0};
    slow_frame_cause_write(summary, frame, &text);
    struct label label = *text_string(&text) == '/'
                             ? label_cut_path(text_string(&text), width)
                             : label_cut(text_string(&text), width, ALIGN_LEFT);
    text_free(&text);
    return label;
}

void slow_frame_headline(const struct process_view *process, struct line *line)
{
    const struct summary *summary = process->summary;
    const struct summary_slow_frame *frame = process->notable;
    if (!frame) {
        line_add(line, 0, STYLE_FAINT, "no slow %s %s", loop_noun(summary, headline_loop(summary)),
                 process->state == PROCESS_STALLED ? "before this stall" : "so far");
        return;
    }
    bool disturbed = slow_frame_is_disturbed(frame);
    enum style style = disturbed ? STYLE_FAINT : STYLE_PLAIN;
    line_add(line, 0,
             frame == process->incident ? STYLE_ALARM
             : disturbed                ? STYLE_FAINT
                                        : STYLE_WARNING,
             "slow %s:", slow_frame_ago(process, frame).text);
    line_add(line, 0, style, " %s", label_ns(slow_frame_ns(frame)).text);
    line_add(line, 1, style, ", %s",
             slow_frame_cause_label(summary, frame, HEADLINE_CAUSE_WIDTH).text);
    const struct summary_blame *cause = slow_frame_cause(frame);
    if (!cause || disturbed)
        return;
    line_add(line, 4, STYLE_PLAIN, " %s", label_ns(cause->self_ns).text);
    line_add(line, 5, STYLE_FAINT, " (usually %s)", label_ns(cause->usual_ns).text);
    struct label function = LABEL_OF(slow_frame_functions_write, frame, 1);
    if (*function.text)
        line_add(line, 2, STYLE_PLAIN, ", mostly ~%s",
                 name_cut(function.text, HEADLINE_CAUSE_WIDTH).text);
}

void slow_frame_paint_title(const struct summary *summary, const struct summary_slow_frame *frame,
                            bool names_process, struct canvas *canvas)
{
    struct text text = {0};
    text_add(&text, slow_frame_clock(summary, frame).text);
    if (names_process)
        text_addf(&text, " %s %u@%s", summary->name, summary->pid, summary->host);
    if (loop_is_requests(summary, frame->thread))
        text_addf(&text, " %s", label_path(summary, frame->request, canvas->width / 2).text);
    /* Of several threads, only the detail says which it was. */
    const struct summary_thread *loop = &summary->threads.items[frame->thread];
    if (frame->detail.lanes.count && (loop->requests || loop->members > 1))
        text_addf(&text, " on %s", frame->detail.lanes.items[0].name);
    else if (!loop->requests)
        text_addf(&text, " on %s", loop->name);
    text_addf(&text, ": %s %s", label_ns(slow_frame_ns(frame)).text,
              frame->usual_length_ns ? "long" : "of work");
    if (slow_frame_usual_ns(frame))
        text_addf(&text, " (usually %s)", label_ns(slow_frame_usual_ns(frame)).text);
    if (frame->usual_length_ns)
        text_addf(&text, " with %s of work", label_ns(frame->work_ns).text);
    text_addf(&text, ", %s", slow_frame_why(frame));
    if (frame->tags.count)
        text_addf(&text, ", %s", slow_frame_tags(summary, frame).text);
    canvas_title(canvas, text_string(&text));
    text_free(&text);
}

enum scope_column {
    SCOPE_PATH,
    SCOPE_ROLE,
    SCOPE_SELF,
    SCOPE_USUAL,
    SCOPE_CALLS,
    SCOPE_USUAL_CALLS,
    SCOPE_BAR,
};

struct subject {
    const struct summary *summary;
    const struct summary_slow_frame *frame;
};

/* Nothing for the plain case: work on the frame's own thread. */
static struct label role_label(const struct summary *summary, const struct summary_blame *blame)
{
    if (*blame_remark(blame) || !blame_is_elsewhere(blame))
        return label_format("%s", blame_remark(blame));
    return label_format("%son %s", blame->role == ROLE_MEANWHILE ? "meanwhile " : "",
                        summary->threads.items[blame->thread].name);
}

static struct label scope_label(const struct subject *subject, const struct summary_blame *blame,
                                const struct table_column *column)
{
    struct blame_counts counts = blame_counts(blame);
    if (counts.calls == 0 && counts.usual_calls == 0) /* as for time in no scope */
        counts = (struct blame_counts){NAN, NAN};
    switch ((enum scope_column)column->key) {
    case SCOPE_PATH:
        return label_path(subject->summary, blame->path, column->width);
    case SCOPE_ROLE:
        return role_label(subject->summary, blame);
    case SCOPE_SELF:
        return label_ns(blame->self_ns);
    case SCOPE_USUAL:
        return label_ns(blame->usual_ns);
    case SCOPE_CALLS:
        return label_unit(UNIT_COUNT, counts.calls);
    case SCOPE_USUAL_CALLS:
        return label_unit(UNIT_COUNT, counts.usual_calls);
    case SCOPE_BAR:
        break;
    }
    double part = (double)blame->self_ns / (double)slow_frame_ns(subject->frame);
    return label_bar(fmin(part, 1), column->width);
}

static struct cell scope_cell(const void *context, size_t row, const struct table_column *column)
{
    const struct subject *subject = context;
    const struct summary_blame *blame = &subject->frame->scopes.items[row];
    bool disturbed = slow_frame_is_disturbed(subject->frame);
    bool aside = blame_role(blame) == ROLE_WAITED || blame_role(blame) == ROLE_MEANWHILE;
    enum style style = STYLE_PLAIN;
    if (disturbed || aside || column->key == SCOPE_USUAL || column->key == SCOPE_USUAL_CALLS)
        style = STYLE_FAINT;
    else if (column->key == SCOPE_BAR)
        style = STYLE_ACCENT;
    else if (blame == slow_frame_cause(subject->frame))
        style = STYLE_STRONG;
    return (struct cell){style, scope_label(subject, blame, column)};
}

static void paint_scopes(const struct subject *subject, struct canvas *canvas)
{
    struct table_column listed[] = {
        {SCOPE_PATH, "time went to", ALIGN_PATH, .wanted = 18, .most = 60},
        {SCOPE_ROLE, "", ALIGN_LEFT, .wanted = 21, .most = 40, .rank = 1},
        {SCOPE_SELF, "self", ALIGN_RIGHT, .wanted = 8},
        {SCOPE_USUAL, "usually", ALIGN_RIGHT, .wanted = 8, .rank = 1},
        {SCOPE_CALLS, "calls", ALIGN_RIGHT, .wanted = 8, .most = 8, .rank = 2},
        {SCOPE_USUAL_CALLS, "usually", ALIGN_RIGHT, .wanted = 8, .most = 8, .rank = 3},
        {SCOPE_BAR, "", ALIGN_LEFT, .wanted = 6, .most = 30, .rank = 4},
    };
    canvas->x = INDENT;
    table_paint(&(struct table){listed, COUNT_OF(listed), subject->frame->scopes.count, scope_cell,
                                subject},
                canvas);
}

static void paint_labelled(const char *label, const char *text, struct canvas *canvas)
{
    canvas->x = INDENT;
    canvas_put(canvas, STYLE_FAINT, label);
    canvas_wrap(canvas, STYLE_PLAIN, text);
}

static void paint_first_note(const struct summary_detail *detail, struct canvas *canvas)
{
    if (!detail->notes.count)
        return;
    struct label more = detail->notes.count > 1
                            ? label_format("  and %zu more", detail->notes.count - 1)
                            : (struct label){""};
    canvas->x = INDENT;
    canvas_put(canvas, STYLE_FAINT, NOTE);
    int room = canvas->width - canvas->x - label_width(more.text);
    canvas_put(canvas, STYLE_PLAIN, label_cut(detail->notes.items[0], room, ALIGN_LEFT).text);
    canvas_put(canvas, STYLE_FAINT, more.text);
    canvas_next_line(canvas);
}

static void paint_heaviest_chain(const struct summary_slow_frame *frame, struct canvas *canvas)
{
    if (!frame->detail.functions.count)
        return;
    canvas->x = INDENT;
    canvas_put(canvas, STYLE_FAINT, "mostly in ");
    canvas_put(canvas, STYLE_PLAIN,
               label_cut(LABEL_OF(slow_frame_functions_write, frame, BRIEF_FUNCTIONS).text,
                         canvas->width - canvas->x, ALIGN_LEFT)
                   .text);
    canvas_next_line(canvas);
}

enum function_column {
    FUNCTION_NAME,
    FUNCTION_TOTAL,
    FUNCTION_SELF,
};

static struct cell function_cell(const void *context, size_t row, const struct table_column *column)
{
    const struct summary_detail *detail = context;
    const struct summary_frame_function *function = &detail->functions.items[row];
    int indent = (int)MIN(function->depth, (uint32_t)column->width / 3);
    if (column->key == FUNCTION_NAME)
        return (struct cell){
            STYLE_PLAIN, label_format("%*s%s", indent, "", detail->names.items[function->name])};
    uint64_t ns = column->key == FUNCTION_TOTAL ? function->total_ns : function->self_ns;
    return (struct cell){STYLE_PLAIN,
                         ns ? label_format("~%s", label_percentile((double)ns / 1e6, NAN).text)
                            : (struct label){""}};
}

static void paint_functions(const struct summary_detail *detail, struct canvas *canvas)
{
    struct table_column listed[] = {
        {FUNCTION_NAME, "functions", ALIGN_LEFT, .wanted = 24, .most = 120},
        {FUNCTION_TOTAL, "total", ALIGN_RIGHT, .wanted = 9},
        {FUNCTION_SELF, "self", ALIGN_RIGHT, .wanted = 9},
    };
    if (!detail->functions.count)
        return;
    canvas_next_line(canvas);
    canvas->x = INDENT;
    table_paint(
        &(struct table){listed, COUNT_OF(listed), detail->functions.count, function_cell, detail},
        canvas);
}

int slow_frame_brief_lines(const struct summary_slow_frame *frame)
{
    return (int)frame->scopes.count + (frame->detail.notes.count > 0) +
           (frame->detail.functions.count > 0);
}

void slow_frame_paint_findings(const struct summary *summary,
                               const struct summary_slow_frame *frame, bool brief,
                               struct canvas *canvas)
{
    if (brief)
        paint_first_note(&frame->detail, canvas);
    for (size_t i = 0; !brief && i < frame->detail.notes.count; i++)
        paint_labelled(NOTE, frame->detail.notes.items[i], canvas);
    if (brief)
        paint_heaviest_chain(frame, canvas);
    if (frame->scopes.count)
        paint_scopes(&(struct subject){summary, frame}, canvas);
    struct text gauges = {0};
    ARRAY_FOR_EACH (gauge, &frame->detail.gauges)
        text_addf(&gauges, "%s%s=%s", text_length(&gauges) ? ", " : "", gauge->name,
                  gauge_label(gauge->value).text);
    if (text_length(&gauges))
        paint_labelled("gauges then: ", text_string(&gauges), canvas);
    text_free(&gauges);
    if (!brief)
        paint_functions(&frame->detail, canvas);
}
