/* A series of the shown process, as a sparkline or as a chart. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_WINDOWS = 5 * 60 * 1000 / SUMMARY_PERIOD_MS,
    LEAST_WINDOWS = 30 * 1000 / SUMMARY_PERIOD_MS,
};

static void read_windows(const struct process_view *process, uint64_t series, double *values,
                         size_t count)
{
    trend_read(process->trend, series, process->summary->uptime_ns, SUMMARY_PERIOD_MS * 1000000ULL,
               values, count);
}

struct label trend_sparkline(const struct process_view *process, uint64_t series, int width)
{
    double values[MOST_WINDOWS];
    size_t count = (size_t)MAX(0, MIN(width, MOST_WINDOWS));
    read_windows(process, series, values, count);
    struct text text = {0};
    plot_sparkline(values, count, plot_locale_charset(), &text);
    return label_from(&text);
}

void trend_chart(const struct process_view *process, uint64_t series, enum unit unit, int height,
                 struct canvas *canvas)
{
    double values[MOST_WINDOWS];
    read_windows(process, series, values, MOST_WINDOWS);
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
