/* Small charts as plain text, drawn in eighths of a character. */
#include "viewer/chart/plot.h"

#include "viewer/base/or_die.h"

#include <langinfo.h>
#include <math.h>

enum {
    EIGHTHS = 8,
    WIDEST_BUCKET = 4,
    LABEL_SPACING = 12,
};

static const struct glyphs {
    const char *spark[EIGHTHS + 1], *rising[EIGHTHS + 1], *sideways[EIGHTHS + 1];
    const char *line[PLOT_LINE_LEVELS];
    struct {
        const char *scale, *scale_mark, *corner, *axis, *axis_mark;
    } frame;
} glyphs[] = {
    [PLOT_ASCII] = {.spark = {" ", "_", ".", "-", ":", "=", "+", "*", "#"},
                    .rising = {" ", "_", "_", ".", ".", ":", ":", "#", "#"},
                    .sideways = {" ", ".", ".", ".", ":", ":", ":", "#", "#"},
                    .line = {"_", "-", "\""},
                    .frame = {"|", "+", "+", "-", "+"}},
    [PLOT_UTF8] = {.spark = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                   .rising = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                   .sideways = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
                   .line = {"_", "─", "‾"},
                   .frame = {"│", "┤", "└", "─", "┬"}},
};

/* What a chart spans. It always holds zero, so that noise does not look like change. */
struct range {
    double low, high;
};

enum plot_charset plot_locale_charset(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? PLOT_UTF8 : PLOT_ASCII;
}

static struct range range_of(const double *values, size_t count)
{
    struct range range = {0, 0};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            range = (struct range){fmin(range.low, values[i]), fmax(range.high, values[i])};
    return range;
}

/* From 1 to `steps` for a value, so that even zero differs from a gap, which is 0. */
static int level_of(double value, struct range range, int steps)
{
    if (!isfinite(value))
        return 0;
    return (int)fmax(1, round((value - range.low) / (range.high - range.low) * steps));
}

/* How much of the character at `position` a length in eighths fills. */
static int eighths_at(int length, int position)
{
    int rest = length - position * EIGHTHS;
    return rest < 0 ? 0 : rest > EIGHTHS ? EIGHTHS : rest;
}

void plot_sparkline(const double *values, size_t count, enum plot_charset charset, struct text *out)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isfinite(values[i]) ? values[i] : 0;
        known += isfinite(values[i]) != 0;
    }
    struct range range = range_of(values, count);
    range.high = fmax(range.high, 2 * sum / known);
    for (size_t i = 0; i < count; i++)
        text_add(out, glyphs[charset].spark[level_of(values[i], range, EIGHTHS)]);
}

void plot_bar(double fraction, int width, enum plot_charset charset, struct text *out)
{
    int length = (int)round(fmin(fmax(fraction, 0), 1) * width * EIGHTHS);
    for (int x = 0; x < width; x++)
        text_add(out, glyphs[charset].sideways[eighths_at(length, x)]);
}

const char *plot_column_cell(double fraction, int y, int height, enum plot_charset charset)
{
    int level = level_of(fraction > 1 ? 1 : fraction, (struct range){0, 1}, height * EIGHTHS);
    return glyphs[charset].rising[eighths_at(level, y)];
}

const char *plot_line_cell(double fraction, int y, int height, enum plot_charset charset)
{
    if (!(fraction >= 0 && fraction <= 1))
        return " ";
    int level = (int)fmin(fraction * height * PLOT_LINE_LEVELS, height * PLOT_LINE_LEVELS - 1);
    return level / PLOT_LINE_LEVELS == y ? glyphs[charset].line[level % PLOT_LINE_LEVELS] : " ";
}

static void write_scale(double value, enum unit unit, const char *line, struct text *out)
{
    struct text label = {0};
    if (value == 0)
        text_add(&label, "0");
    else if (unit == UNIT_MS && value > 0)
        duration_write(value, &label);
    else
        unit_write(unit, value, &label);
    text_addf(out, "%*s %s", UNIT_MAX_WIDTH, text_string(&label), line);
    text_free(&label);
}

/* The columns, and the axis under them with a mark at every `mark_every` columns, unless 0. */
static void write_chart(const double *heights, int count, enum unit unit, int mark_every,
                        struct plot_shape shape, struct text *out)
{
    const struct glyphs *glyph = &glyphs[shape.charset];
    struct range range = range_of(heights, (size_t)count);
    for (int y = shape.height - 1; y >= 0; y--) {
        bool top = y == shape.height - 1;
        write_scale(top ? range.high : NAN, unit,
                    top ? glyph->frame.scale_mark : glyph->frame.scale, out);
        for (int x = 0; x < count; x++) {
            int level = level_of(heights[x], range, shape.height * EIGHTHS);
            text_add(out, glyph->rising[eighths_at(level, y)]);
        }
        text_add(out, "\n");
    }
    write_scale(range.low, unit, glyph->frame.corner, out);
    for (int x = 0; x < count; x++)
        text_add(out,
                 mark_every && x % mark_every == 0 ? glyph->frame.axis_mark : glyph->frame.axis);
    text_add(out, "\n");
}

void plot_trend(const double *values, size_t count, enum unit unit, const char *first,
                const char *last, struct plot_shape shape, struct text *out)
{
    if (!count || shape.width <= PLOT_MARGIN)
        return;
    size_t width = (size_t)(shape.width - PLOT_MARGIN);
    double *heights = or_die(calloc(width, sizeof *heights));
    for (size_t x = 0; x < width; x++) {
        size_t from = x * count / width, end = (x + 1) * count / width;
        heights[x] = values[from];
        for (size_t i = from + 1; i < end; i++)
            heights[x] = fmax(heights[x], values[i]);
    }
    write_chart(heights, (int)width, unit, 0, shape, out);
    free(heights);

    if (strlen(first) + strlen(last) < width)
        text_addf(out, "%*s%s%*s", PLOT_MARGIN, "", first, (int)(width - strlen(first)), last);
    text_add(out, "\n");
}

/* How buckets map to columns: a bar sums `buckets` of them and is `width` columns wide. */
struct bars {
    int buckets, width, count;
};

static struct bars bars_for(int bucket_count, int room)
{
    struct bars bars = {.buckets = (bucket_count + room - 1) / room};
    bars.count = (bucket_count + bars.buckets - 1) / bars.buckets;
    bars.width = room / bars.count < WIDEST_BUCKET ? room / bars.count : WIDEST_BUCKET;
    return bars;
}

static void write_durations(unsigned first_bucket, struct bars bars, int mark_every, int room,
                            struct text *out)
{
    size_t origin = text_length(out) + PLOT_MARGIN;
    struct text label = {0};
    for (int x = 0; x < bars.count * bars.width; x += mark_every) {
        unsigned bucket = first_bucket + (unsigned)(x / bars.width * bars.buckets);
        text_truncate(&label, 0);
        percentile_write(histogram_floor_ns(bucket) / 1e6, NAN, &label);
        if (x + (int)text_length(&label) <= room)
            text_addf(out, "%*s%s", (int)(origin + (size_t)x - text_length(out)), "",
                      text_string(&label));
    }
    text_add(out, "\n");
    text_free(&label);
}

void plot_distribution(const struct histogram *histogram, struct plot_shape shape, struct text *out)
{
    int room = shape.width - PLOT_MARGIN;
    if (!histogram->total || room <= 0)
        return;
    /* Half a doubling on each side shows that the distribution does end there. */
    unsigned margin = HISTOGRAM_STEPS / 2;
    unsigned first = histogram->first > margin ? histogram->first - margin : 0;
    struct bars bars = bars_for((int)(histogram->end + margin - first), room);

    int width = bars.count * bars.width;
    double *heights = or_die(calloc((size_t)width, sizeof *heights));
    for (int x = 0; x < width; x++) {
        unsigned from = first + (unsigned)(x / bars.width * bars.buckets);
        double calls = 0;
        for (unsigned i = from; i < from + (unsigned)bars.buckets && i < histogram->end; i++)
            calls += (double)histogram->counts[i];
        heights[x] = calls > 0 ? 100 * calls / (double)histogram->total : NAN;
    }
    /* Every bar width divides LABEL_SPACING, so each mark stands at the start of a bar. */
    write_chart(heights, width, UNIT_PERCENT, LABEL_SPACING, shape, out);
    write_durations(first, bars, LABEL_SPACING, room, out);
    free(heights);
}
