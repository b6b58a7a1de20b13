/* Sparklines and small charts: of a series of the shown process, or of a histogram. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_WINDOWS = 5 * 60 * 1000 / SUMMARY_PERIOD_MS,
    LEAST_WINDOWS = 30 * 1000 / SUMMARY_PERIOD_MS,
};

static const uint64_t window_ns = SUMMARY_PERIOD_MS * 1000000ULL;

static size_t windows_in(int width)
{
    return (size_t)MAX(0, MIN(width, MOST_WINDOWS));
}

struct label trend_sparkline(const struct process_view *process, uint64_t series, int width)
{
    double values[MOST_WINDOWS];
    trend_read(process->trend, series, process->summary->uptime_ns, window_ns, values,
               windows_in(width));
    return LABEL_OF(plot_sparkline, values, windows_in(width), plot_locale_charset());
}

struct label trend_row_sparkline(const struct view_state *view, const struct row *row, int width)
{
    double values[MOST_WINDOWS];
    trend_read_row(view->process.trend, view->figures, row, view->process.summary->uptime_ns,
                   window_ns, values, windows_in(width));
    return LABEL_OF(plot_sparkline, values, windows_in(width), plot_locale_charset());
}

static void paint_chart(const struct process_view *process, const double values[MOST_WINDOWS],
                        enum unit unit, int height, struct canvas *canvas)
{
    size_t first = 0;
    while (first < MOST_WINDOWS - LEAST_WINDOWS && isnan(values[first]))
        first++;

    /* Labels are times of day, which hold for a recording and a dead process too. */
    size_t count = MOST_WINDOWS - first;
    uint64_t end_ms = process->summary->time_ms;
    struct plot_shape shape = {canvas->width - canvas->x - 1, height, plot_locale_charset()};
    struct text chart = {0};
    plot_trend(values + first, count, unit, label_clock(end_ms - count * SUMMARY_PERIOD_MS).text,
               label_clock(end_ms).text, shape, &chart);
    canvas_block(canvas, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
}

void trend_chart(const struct process_view *process, uint64_t series, enum unit unit, int height,
                 struct canvas *canvas)
{
    double values[MOST_WINDOWS];
    trend_read(process->trend, series, process->summary->uptime_ns, window_ns, values,
               MOST_WINDOWS);
    paint_chart(process, values, unit, height, canvas);
}

void trend_row_chart(const struct view_state *view, const struct row *row, int height,
                     struct canvas *canvas)
{
    double values[MOST_WINDOWS];
    trend_read_row(view->process.trend, view->figures, row, view->process.summary->uptime_ns,
                   window_ns, values, MOST_WINDOWS);
    paint_chart(&view->process, values, UNIT_MS, height, canvas);
}

void histogram_chart(const struct histogram *histogram, int width, int height,
                     struct canvas *canvas)
{
    struct text chart = {0};
    plot_distribution(histogram, (struct plot_shape){width, height, plot_locale_charset()}, &chart);
    canvas_block(canvas, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
}
