/* The last few hundred frames, one to a column, in strips that read like lines of text. Where
 * frames run side by side, or are too many, their worst and their distribution instead. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    WANTED_FRAMES = 280,
    LEAST_STRIP = 4, /* lines, with its axis */
    TALLEST_STRIP = 16,
    TALLEST_CHART = 12,
    MOST_IN_WINDOW = 1000, /* of more, the few that are sent would miss nearly every stutter */
};

static const double stutter_factor = 1.5; /* of the median length */
static const double tallest_factor = 2.5; /* the top of the scale, or one spike flattens all */

/* The frames that fit the screen. */
struct graph {
    const struct single_frame *frames;
    int count, width; /* in columns */
    int known;        /* those that are not gaps */
    int height;       /* of a strip, without its axis */
    double median_ms, longest_ms, top_ms;
    int stutters;
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void choose_scale(struct graph *graph)
{
    double sorted[LATEST_FRAMES];
    size_t count = 0;
    for (int i = 0; i < graph->count; i++)
        if (!isnan(graph->frames[i].length_ms))
            sorted[count++] = graph->frames[i].length_ms;
    graph->known = (int)count;
    if (!count)
        return;
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    graph->median_ms = sorted[count / 2];
    graph->longest_ms = sorted[count - 1];
    graph->top_ms = fmin(fmax(graph->longest_ms, stutter_factor * graph->median_ms),
                         tallest_factor * graph->median_ms);
    /* Between two levels of the line, the least jitter would make it jump. */
    double levels = graph->height * PLOT_LINE_LEVELS;
    graph->top_ms = graph->median_ms * levels /
                    (fmax(floor(graph->median_ms / graph->top_ms * levels - 0.5), 0) + 0.5);
    for (size_t i = 0; i < count; i++)
        graph->stutters += sorted[i] > stutter_factor * graph->median_ms;
}

static void paint_scale(const char *text, const char *line, struct canvas *canvas)
{
    canvas_cell(canvas, STYLE_FAINT, UNIT_MAX_WIDTH, ALIGN_RIGHT, text);
    canvas_put(canvas, STYLE_FAINT, line);
}

static void paint_cell(const struct graph *graph, int frame, int y, struct canvas *canvas)
{
    double work = graph->frames[frame].work_ms / graph->top_ms;
    double length = graph->frames[frame].length_ms / graph->top_ms;
    const char *bar = plot_column_cell(work, y, graph->height, plot_locale_charset());
    const char *mark = plot_line_cell(length, y, graph->height, plot_locale_charset());
    bool stutters = graph->frames[frame].length_ms > stutter_factor * graph->median_ms;
    if (length > 1 && y == graph->height - 1)
        canvas_put(canvas, STYLE_WARNING, "▲");
    else if (*bar != ' ')
        canvas_put(canvas, stutters ? STYLE_WARNING : STYLE_ACCENT, bar);
    else if (*mark != ' ')
        canvas_put(canvas, stutters ? STYLE_WARNING : STYLE_PLAIN, mark);
    else
        canvas_put(canvas, STYLE_WARNING, stutters && length * graph->height > y + 1 ? "┆" : " ");
}

/* Under each stutter stands its length. Of those too close for that, the longest gets it. */
static void paint_axis(const struct graph *graph, int first, int end, struct canvas *canvas)
{
    paint_scale("0", "└", canvas);
    for (int i = first; i < end; i++)
        canvas_put(canvas, STYLE_FAINT, isnan(graph->frames[i].length_ms) ? "…" : "─");
    int free_x = PLOT_MARGIN;
    for (int i = first; i < end; i++) {
        bool longest = graph->frames[i].length_ms > stutter_factor * graph->median_ms;
        for (int next = i + 1; next < MIN(end, i + UNIT_MAX_WIDTH); next++)
            longest &= !(graph->frames[next].length_ms > graph->frames[i].length_ms);
        struct label length = label_duration(graph->frames[i].length_ms);
        canvas->x = MIN(PLOT_MARGIN + i - first, canvas->width - label_width(length.text));
        if (!longest || canvas->x < free_x)
            continue;
        canvas_put(canvas, STYLE_WARNING, length.text);
        free_x = canvas->x + 1;
    }
    canvas_next_line(canvas);
}

static void paint_strip(const struct graph *graph, int first, struct canvas *canvas)
{
    int end = MIN(first + graph->width, graph->count);
    for (int y = graph->height; y--;) {
        bool top = y == graph->height - 1;
        paint_scale(top ? label_duration(graph->top_ms).text : "", top ? "┤" : "│", canvas);
        for (int frame = first; frame < end; frame++)
            paint_cell(graph, frame, y, canvas);
        canvas_next_line(canvas);
    }
    paint_axis(graph, first, end, canvas);
}

static void paint_heading(const struct graph *graph, struct canvas *canvas)
{
    struct line line = {0};
    double all = (double)(graph->frames[graph->count - 1].number - graph->frames->number + 1);
    struct label part =
        graph->known < all ? label_format("%d of the", graph->known) : label_format("The");
    line_add(&line, 0, STYLE_STRONG, " %s last %s frame%s", part.text,
             label_unit(UNIT_COUNT, all).text, text_plural(all));
    line_add(&line, 2, STYLE_PLAIN, "   median %s", label_duration(graph->median_ms).text);
    line_add(&line, 1, STYLE_PLAIN, "   longest %s", label_duration(graph->longest_ms).text);
    if (graph->stutters)
        line_add(&line, 3, STYLE_WARNING, "   %d over %s", graph->stutters,
                 label_duration(stutter_factor * graph->median_ms).text);
    line_paint(&line, canvas);
}

static void paint_frames(const struct latest_frames *frames, struct canvas *canvas)
{
    int width = canvas->width - PLOT_MARGIN, room = canvas->height - 1;
    if (width < 1 || room < 2)
        return;
    int wanted = MIN(WANTED_FRAMES, (int)frames->count);
    int strips = MAX(1, MIN((wanted + width - 1) / width, room / LEAST_STRIP));
    int count = MIN(strips * width, (int)frames->count);
    struct graph graph = {frames->items + frames->count - count, count, width,
                          .height = MIN(room / strips, TALLEST_STRIP) - 1};
    choose_scale(&graph);
    paint_heading(&graph, canvas);
    for (int first = 0; first < count; first += width)
        paint_strip(&graph, first, canvas);
}

/* A loop that waits for work has lengths that say nothing of it. */
static void paint_distribution(const struct view_state *view, int height, struct canvas *canvas)
{
    const struct summary_thread *loop =
        &view->figures->summary->threads.items[view_state_loop(view)];
    const struct frame_counters *frames = &loop->frames[view->span];
    bool by_length = frames->length_histogram && (loop->paced || loop->requests);
    const char *packed = by_length ? frames->length_histogram : frames->work.histogram;
    struct histogram histogram = {0};
    if (!packed || !histogram_add_packed(&histogram, packed) || !histogram.total)
        return;
    canvas->x = 1;
    canvas_wrap(canvas, STYLE_STRONG,
                label_format("All %ss by %s, %s", view_state_noun(view),
                             !by_length       ? "work"
                             : loop->requests ? "latency"
                                              : "length",
                             shown_span_name(view, view->span).text)
                    .text);
    histogram_chart(&histogram, canvas->width - 1, height, canvas);
}

/* The trend is kept only for the headline loop of one process. */
static void paint_overview(const struct view_state *view, struct canvas *canvas)
{
    int height = MAX(1, MIN(canvas->height / 2 - 3, TALLEST_CHART));
    if (!view->merged && view_state_loop(view) == headline_loop(view->process.summary)) {
        canvas_title(canvas,
                     label_format("The worst %s of each half second", view_state_noun(view)).text);
        trend_chart(&view->process, TREND_WORST_FRAME, UNIT_MS, height, canvas);
    }
    paint_distribution(view, height, canvas);
}

/* Why the loop's frames are not drawn one by one; NULL if they can be. */
static const char *obstacle(const struct view_state *view)
{
    const struct summary *summary = view->figures->summary;
    const struct summary_thread *loop = &summary->threads.items[view_state_loop(view)];
    if (loop->requests)
        return "may overlap, so they are not drawn one by one";
    if (view->merged || loop_is_pool(summary, view_state_loop(view)))
        return "run side by side, so they are not drawn one by one";
    return loop->frames[SPAN_RECENT].work.count > MOST_IN_WINDOW ? "are too many to draw one by one"
                                                                 : NULL;
}

static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    uint32_t loop = view_state_loop(&ui->view);
    ui->latest_frames.count = 0;
    if (loop != NO_INDEX && !obstacle(&ui->view))
        latest_frames_read(&ui->latest_frames, &ui->playback, &ui->view.process, loop);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    if (view_state_loop(&ui->view) == NO_INDEX)
        canvas_note(canvas, "This process has ended no frame and no request.");
    else if (ui->latest_frames.count)
        paint_frames(&ui->latest_frames, canvas);
    else
        paint_overview(&ui->view, canvas);
}

static void describe(const struct ui *ui, UNUSED int width, struct line *status,
                     UNUSED struct line *caution)
{
    const struct view_state *view = &ui->view;
    uint32_t loop = view_state_loop(view);
    if (ui->latest_frames.count) {
        line_add(status, 0, STYLE_ACCENT, "%s", plot_column_cell(1, 0, 1, plot_locale_charset()));
        line_add(status, 0, STYLE_FAINT, " work  ");
        line_add(status, 0, STYLE_PLAIN, "%s", plot_line_cell(0.5, 0, 1, plot_locale_charset()));
        line_add(status, 0, STYLE_FAINT, " length");
        line_add(status, 1, STYLE_FAINT, "  ▲ off the scale");
        line_add(status, 1, STYLE_FAINT, "  … frames not sent");
        line_add(status, 2, STYLE_FAINT, "   the newest is last");
    } else if (loop != NO_INDEX && obstacle(view)) {
        line_add(status, 0, STYLE_FAINT, "These %ss %s", view_state_noun(view), obstacle(view));
    } else if (loop != NO_INDEX) {
        line_add(status, 0, STYLE_FAINT,
                 "No recent summary has single frames; an older libprof sends none");
    }
}

const struct page frames_page = {
    .title = "frames",
    .request_title = "requests",
    .hints = "Space *  4 *  [] step  t thread  Esc back  Tab process  1-8 views",
    .scrolls_itself = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
