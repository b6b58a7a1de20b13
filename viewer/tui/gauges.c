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
struct phrase gauge_value(const struct summary_gauge *gauge)
{
    if (isnan(gauge->value))
        return phrase_format("not a number");
    bool whole = gauge->value == floor(gauge->value) || fabs(gauge->value) >= 1e4;
    return whole && fabs(gauge->value) < 1e12 ? phrase_format("%.0f", gauge->value)
                                              : phrase_format("%.4g", gauge->value);
}

void gauge_paint(const struct sight *sight, const struct summary_gauge *gauge, struct sheet *sheet)
{
    size_t longest = 0;
    ARRAY_FOR_EACH (other, &sight->summary->gauges)
        longest = MAX(longest, strlen(other->name));
    bool live = !sight_looks_stale(sight);
    enum style style = live ? STYLE_PLAIN : STYLE_FAINT;
    sheet_cell(sheet, style, MIN((int)longest, sheet->width * 2 / 5), ALIGN_PATH, gauge->name);
    sheet_cell(sheet, style, VALUE_WIDTH, ALIGN_RIGHT, gauge_value(gauge).text);
    sheet->x++;
    int width = MIN(sheet->width - sheet->x - 1, WIDEST_TREND);
    sheet_put(sheet, live ? STYLE_ACCENT : STYLE_FAINT,
              trend_sparkline(sight, trend_of_gauge(gauge), width).text);
}
