/* The last few hundred frames, one to a column, in strips that read like lines of text. Where
 * frames run side by side, as in a pool or a server, their worst and their spread instead. */
#include "viewer/chart/plot.h"
#include "viewer/model/live/lately.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    WANTED_FRAMES = 280,
    LEAST_STRIP = 4, /* lines, with its axis */
    TALLEST_STRIP = 16,
    TALLEST_CHART = 12,
};

static const double stutter_factor = 1.5; /* of the median length */
static const double tallest_factor =
    2.5; /* the scale stops there, so that one spike flattens none */

/* The frames that fit the screen. */
struct graph {
    const double *work_ms, *length_ms;
    int count, width;
    int height; /* of a strip, without its axis */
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
        if (!isnan(graph->length_ms[i]))
            sorted[count++] = graph->length_ms[i];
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
    double work = graph->work_ms[frame] / graph->top_ms;
    double length = graph->length_ms[frame] / graph->top_ms;
    const char *bar = plot_column_cell(work, y, graph->height, plot_locale_charset());
    const char *mark = plot_line_cell(length, y, graph->height, plot_locale_charset());
    bool stutters = graph->length_ms[frame] > stutter_factor * graph->median_ms;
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
        canvas_put(canvas, STYLE_FAINT, "─");
    int free_x = PLOT_MARGIN;
    for (int i = first; i < end; i++) {
        bool longest = graph->length_ms[i] > stutter_factor * graph->median_ms;
        for (int next = i + 1; next < MIN(end, i + UNIT_MAX_WIDTH); next++)
            longest &= !(graph->length_ms[next] > graph->length_ms[i]);
        struct label length = label_duration(graph->length_ms[i]);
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
    line_add(&line, 0, STYLE_STRONG, " The last %d frame%s", graph->count,
             text_plural(graph->count));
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
    int wanted = MIN(WANTED_FRAMES, (int)frames->known);
    int strips = MAX(1, MIN((wanted + width - 1) / width, room / LEAST_STRIP));
    int count = MIN(strips * width, (int)frames->known);
    struct graph graph = {frames->work_ms + LATEST_FRAMES - count,
                          frames->length_ms + LATEST_FRAMES - count, count, width,
                          .height = MIN(room / strips, TALLEST_STRIP) - 1};
    choose_scale(&graph);
    paint_heading(&graph, canvas);
    for (int first = 0; first < count; first += width)
        paint_strip(&graph, first, canvas);
}

static void paint_spread(const struct view_state *view, int height, struct canvas *canvas)
{
    const struct frame_counters *frames =
        &view->figures.summary->threads.items[view_state_loop(view)].frames[view->span];
    struct histogram histogram = {0};
    const char *packed =
        frames->length_histogram ? frames->length_histogram : frames->work.histogram;
    if (!packed || !histogram_add_packed(&histogram, packed) || !histogram.total)
        return;
    canvas->x = 1;
    canvas_wrap(canvas, STYLE_STRONG,
                label_format("All %ss by %s, %s", view_state_noun(view),
                             !frames->length_histogram         ? "work"
                             : view_state_is_of_requests(view) ? "latency"
                                                               : "length",
                             shown_span_name(view, view->span).text)
                    .text);
    struct text chart = {0};
    plot_distribution(
        &histogram, (struct plot_shape){canvas->width - 1, height, plot_locale_charset()}, &chart);
    canvas_block(canvas, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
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
    paint_spread(view, height, canvas);
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    latest_frames_read(&ui->latest_frames, &ui->playback, &ui->view.process,
                       ui->view.merged ? NO_INDEX : view_state_loop(&ui->view));
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    if (view_state_loop(&ui->view) == NO_INDEX)
        canvas_note(canvas, "This process has ended no frame and no request.");
    else if (ui->latest_frames.known)
        paint_frames(&ui->latest_frames, canvas);
    else
        paint_overview(&ui->view, canvas);
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    (void)width, (void)caution;
    const struct view_state *view = &ui->view;
    uint32_t loop = view_state_loop(view);
    if (ui->latest_frames.known) {
        line_add(status, 0, STYLE_ACCENT, "%s", plot_column_cell(1, 0, 1, plot_locale_charset()));
        line_add(status, 0, STYLE_FAINT, " work  ");
        line_add(status, 0, STYLE_PLAIN, "%s", plot_line_cell(0.5, 0, 1, plot_locale_charset()));
        line_add(status, 0, STYLE_FAINT, " length");
        line_add(status, 1, STYLE_FAINT, "  ▲ off the scale");
        line_add(status, 2, STYLE_FAINT, "   one frame to a column, the newest last");
    } else if (loop != NO_INDEX) {
        const struct summary_thread *thread = &view->figures.summary->threads.items[loop];
        if (view->merged || thread->requests || thread->members > 1)
            line_add(status, 0, STYLE_FAINT, "These %ss run side by side, so they form no one line",
                     view_state_noun(view));
        else
            line_add(status, 0, STYLE_FAINT, "Its libprof is too old to send single frames");
    }
}

const struct page frames_page = {
    .title = "frames",
    .request_title = "requests",
    .hints = "Space pause  4 slow ones  [] step  t thread  Esc back  Tab process  1-8 views",
    .scrolls_itself = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
