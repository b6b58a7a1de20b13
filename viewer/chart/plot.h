/* Small charts as plain text. A value that is NaN is a gap, and stays blank. */
#pragma once

#include "protocol/report/column.h"

enum plot_charset {
    PLOT_ASCII,
    PLOT_UTF8,
};

/* What the current locale can show, once setlocale has been called. */
enum plot_charset plot_locale_charset(void);

/* One character for each value, from zero up. A steady series stands at half height. */
void plot_sparkline(const double *values, size_t count, enum plot_charset charset,
                    struct text *out);

/* Exactly `width` characters, filled from the left by a fraction from 0 to 1. */
void plot_bar(double fraction, int width, enum plot_charset charset, struct text *out);

enum {
    PLOT_LINE_LEVELS = 3 /* in one character */
};

/* The character at line `y`, from the bottom, of a column `height` lines tall: one that is filled
 * up to a fraction, or has a line at that level. */
const char *plot_column_cell(double fraction, int y, int height, enum plot_charset charset);
const char *plot_line_cell(double fraction, int y, int height, enum plot_charset charset);

/* A chart is `height` lines of columns beside a scale, an axis and a line of labels. Each line
 * ends in a newline and has at most `width` characters, of which the scale takes PLOT_MARGIN. */
enum {
    PLOT_MARGIN = UNIT_MAX_WIDTH + 2
};

struct plot_shape {
    int width, height;
    enum plot_charset charset;
};

/* Values at equal steps, from the one labelled `first` to the one labelled `last` (in ASCII).
 * Where several share a column it shows their largest, so that no spike is lost. */
void plot_trend(const double *values, size_t count, enum unit unit, const char *first,
                const char *last, struct plot_shape shape, struct text *out);

/* The share of calls by duration, on a logarithmic axis. Nothing for an empty histogram. */
void plot_distribution(const struct histogram *histogram, struct plot_shape shape,
                       struct text *out);
