/* Gauges as rows with a trend. */
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

enum {
    VALUE_WIDTH = 13,
    WIDEST_TREND = 60,
};

const struct summary_gauge *gauge_find(const struct summary *summary, uint64_t id)
{
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        if (trend_of_gauge(gauge) == id)
            return gauge;
    return NULL;
}

/* In at most VALUE_WIDTH columns. */
struct label gauge_label(double value)
{
    if (isnan(value))
        return label_format("not a number");
    bool whole = value == floor(value) || fabs(value) >= 1e4;
    return whole && fabs(value) < 1e12 ? label_format("%.0f", value) : label_format("%.4g", value);
}

struct label gauge_extremes(const struct summary_gauge *gauge)
{
    if (isnan(gauge->min) || isnan(gauge->max))
        return (struct label){""};
    return label_format("min %s, max %s", gauge_label(gauge->min).text,
                        gauge_label(gauge->max).text);
}

void gauge_paint(const struct process_view *process, const struct summary_gauge *gauge,
                 struct canvas *canvas)
{
    size_t longest = 0, longest_extremes = 0;
    ARRAY_FOR_EACH (other, &process->summary->gauges) {
        longest = MAX(longest, strlen(other->name));
        longest_extremes = MAX(longest_extremes, strlen(gauge_extremes(other).text));
    }
    bool live = !process_view_looks_stale(process);
    enum style style = live ? STYLE_PLAIN : STYLE_FAINT;
    canvas_cell(canvas, style, MIN((int)longest, canvas->width * 2 / 5), ALIGN_PATH, gauge->name);
    canvas_cell(canvas, style, VALUE_WIDTH, ALIGN_RIGHT, gauge_label(gauge->value).text);
    canvas->x++;
    if (longest_extremes && canvas->x + (int)longest_extremes <= canvas->width)
        canvas_cell(canvas, STYLE_FAINT, (int)longest_extremes, ALIGN_LEFT,
                    gauge_extremes(gauge).text);
    int width = MIN(canvas->width - canvas->x - 1, WIDEST_TREND);
    canvas_put(canvas, live ? STYLE_ACCENT : STYLE_FAINT,
               trend_sparkline(process, trend_of_gauge(gauge), width).text);
}
