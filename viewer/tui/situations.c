/* How frames went under each value of each tag, and the gauges. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"
#include "viewer/tui/table.h"

#include <math.h>

/* By tag, and within one tag the heaviest value first. */
static int compare_situations(const void *left, const void *right, void *context)
{
    const struct summary *summary = context;
    const struct summary_situation *a = left, *b = right;
    int order = strcmp(summary->tags.items[a->tag].key, summary->tags.items[b->tag].key);
    double mean_a = fmax(situation_figures(summary, a).mean_ms, 0);
    double mean_b = fmax(situation_figures(summary, b).mean_ms, 0);
    return order ? order : (mean_a < mean_b) - (mean_a > mean_b);
}

enum situation_column {
    SITUATIONS_NAME,
    SITUATIONS_FRAMES,
    SITUATIONS_MEAN,
    SITUATIONS_ELSEWHERE,
    SITUATIONS_WORST,
};

struct situation_row {
    const struct summary *summary;
    const struct summary_situation *situation;
    const struct summary_blame *scope; /* NULL in the situation's own row */
};

static struct label name_label(const struct summary *summary,
                               const struct summary_situation *situation)
{
    const struct summary_tag *tag = &summary->tags.items[situation->tag];
    bool other_loop = situation->thread != headline_loop(summary);
    return label_format("%s=%s%s%s%s", tag->key, tag->value, other_loop ? " on " : "",
                        other_loop ? summary->threads.items[situation->thread].name : "",
                        tag->current ? " (now)" : "");
}

static struct cell situation_cell(const void *context, size_t line,
                                  const struct table_column *column)
{
    const struct situation_row *row = (const struct situation_row *)context + line;
    const struct summary_blame *scope = row->scope;
    struct situation_figures figures = situation_figures(row->summary, row->situation);
    struct label label = {""};
    switch ((enum situation_column)column->key) {
    case SITUATIONS_NAME:
        if (!scope)
            return (struct cell){STYLE_STRONG, name_label(row->summary, row->situation)};
        label = label_path(row->summary, scope->path, column->width - 2);
        return (struct cell){STYLE_PLAIN, label_format("  %s", label.text)};
    case SITUATIONS_FRAMES:
        label = scope ? label : label_unit(UNIT_COUNT, (double)row->situation->frames);
        break;
    case SITUATIONS_MEAN:
        label = scope ? label_ns(scope->self_ns) : label_duration(figures.mean_ms);
        break;
    case SITUATIONS_ELSEWHERE:
        label = scope ? label_ns(scope->usual_ns) : label_duration(figures.elsewhere_ms);
        break;
    case SITUATIONS_WORST:
        label = scope ? label : label_duration(figures.worst_ms);
        break;
    }
    return (struct cell){scope ? STYLE_FAINT : STYLE_PLAIN, label};
}

static void paint_situations(const struct summary *summary, struct canvas *canvas)
{
    struct table_column listed[] = {
        {SITUATIONS_NAME, "situation", ALIGN_LEFT, .wanted = 10, .most = 60},
        {SITUATIONS_FRAMES, "frames", ALIGN_RIGHT, .wanted = 9},
        {SITUATIONS_MEAN, "mean work", ALIGN_RIGHT, .wanted = 9},
        {SITUATIONS_ELSEWHERE, "elsewhere", ALIGN_RIGHT, .wanted = 9},
        {SITUATIONS_WORST, "worst", ALIGN_RIGHT, .wanted = 9},
    };
    if (loop_is_requests(summary, headline_loop(summary)))
        strcpy(listed[SITUATIONS_FRAMES].title, "requests");
    ARRAY(struct summary_situation) sorted = {0};
    ARRAY_FOR_EACH (situation, &summary->situations)
        *or_die(array_push(&sorted)) = *situation;
    qsort_r(or_die(sorted.items), sorted.count, sizeof *sorted.items, compare_situations,
            (void *)summary);
    ARRAY(struct situation_row) rows = {0};
    ARRAY_FOR_EACH (situation, &sorted) {
        *or_die(array_push(&rows)) = (struct situation_row){summary, situation, NULL};
        ARRAY_FOR_EACH (scope, &situation->scopes)
            *or_die(array_push(&rows)) = (struct situation_row){summary, situation, scope};
    }
    canvas->x = 1;
    table_paint(&(struct table){listed, COUNT_OF(listed), rows.count, situation_cell, rows.items},
                canvas);
    array_free(&rows);
    array_free(&sorted);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    const struct process_view *process = &ui->view.process;
    if (process->summary->situations.count)
        paint_situations(process->summary, canvas);
    else
        canvas_note(
            canvas,
            view_state_is_of_requests(&ui->view)
                ? "No request has run under a tag. After prof_tag(\"tenant\", \"acme\"), this page "
                  "compares acme's requests with the others."
                : "No frame has run under a tag. After prof_tag(\"map\", \"desert\"), this page "
                  "compares the desert's frames with the others.");
    if (process->summary->gauges.count)
        canvas_title(canvas, "Gauges");
    ARRAY_FOR_EACH (gauge, &process->summary->gauges) {
        canvas->x = INDENT;
        gauge_paint(process, gauge, canvas);
        canvas_next_line(canvas);
    }
}

static void describe(const struct ui *ui, UNUSED int width, struct line *status,
                     UNUSED struct line *caution)
{
    if (ui->view.process.summary->situations.count)
        line_add(status, 1, STYLE_FAINT, "Whole run. Under each, the scopes that cost more there.");
}

const struct page situations_page = {
    .title = "situations",
    .hints = "↑↓ scroll  Esc back  Tab process  Space *  [] step  1-8 views",
    .paint = paint,
    .describe = describe,
};
