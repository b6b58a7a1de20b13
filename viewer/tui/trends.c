/* A series of the shown process, as a sparkline or as a chart. */
#include "viewer/chart/plot.h"
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_WINDOWS = 5 * 60 * 1000 / SUMMARY_PERIOD_MS,
    LEAST_WINDOWS = 30 * 1000 / SUMMARY_PERIOD_MS,
};

static void read_windows(const struct sight *sight, uint64_t series, double *values, size_t count)
{
    trend_read(sight->trend, series, sight->summary->uptime_ns, SUMMARY_PERIOD_MS * 1000000ULL,
               values, count);
}

struct phrase trend_sparkline(const struct sight *sight, uint64_t series, int width)
{
    double values[MOST_WINDOWS];
    size_t count = (size_t)MAX(0, MIN(width, MOST_WINDOWS));
    read_windows(sight, series, values, count);
    struct text text = {0};
    plot_sparkline(values, count, plot_locale_charset(), &text);
    return phrase_from(&text);
}

void trend_chart(const struct sight *sight, uint64_t series, enum unit unit, int height,
                 struct sheet *sheet)
{
    double values[MOST_WINDOWS];
    read_windows(sight, series, values, MOST_WINDOWS);
    size_t first = 0;
    while (first < MOST_WINDOWS - LEAST_WINDOWS && isnan(values[first]))
        first++;

    /* Labels are times of day, which hold for a recording and a dead process too. */
    size_t count = MOST_WINDOWS - first;
    uint64_t end_ms = sight->summary->time_ms;
    struct plot_shape shape = {sheet->width - sheet->x - 1, height, plot_locale_charset()};
    struct text chart = {0};
    plot_trend(values + first, count, unit, phrase_clock(end_ms - count * SUMMARY_PERIOD_MS).text,
               phrase_clock(end_ms).text, shape, &chart);
    sheet_block(sheet, STYLE_ACCENT, text_string(&chart));
    text_free(&chart);
}
