/* Short pieces of text that are safe to put on a terminal, and their widths there. */
#include "viewer/tui/label.h"

#include "protocol/containers/utf8.h"
#include "viewer/chart/plot.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <wchar.h>

/* ASCII substitutes for the viewer's own signs. */
static const char *ascii_sign(uint32_t code)
{
    static const struct {
        uint32_t code;
        const char *ascii;
    } signs[] = {
        {U'▾', "-"}, {U'▸', "+"}, {U'▼', "v"}, {U'▲', "^"},   {U'…', "~"}, {U'›', ">"}, {U'←', "<"},
        {U'→', ">"}, {U'↑', "^"}, {U'↓', "v"}, {U'×', "x"},   {U'━', "#"}, {U'┃', "#"}, {U'─', "="},
        {U'│', "|"}, {U'┆', ":"}, {U'·', "."}, {0xfffd, "?"}, {U'┤', "+"}, {U'└', "+"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].code == code)
            return signs[i].ascii;
    return NULL;
}

/* Terminals disagree on the width of emoji that these join or restyle. */
static bool has_unsure_width(uint32_t code)
{
    return code == 0x200d || code == 0xfe0f;
}

int label_write(const char *string, struct text *out)
{
    struct text printable = {0};
    text_add_printable(&printable, string);
    bool utf8 = plot_locale_charset() == PLOT_UTF8;
    int width = 0;
    for (const char *next = text_string(&printable); *next;) {
        const char *start = next;
        uint32_t code = utf8_next(&next);
        int taken = code < 0x80 ? 1 : utf8 ? wcwidth((wchar_t)code) : -1;
        size_t before = text_length(out);
        if (has_unsure_width(code))
            continue;
        if (taken >= 0)
            text_add_bytes(out, start, (size_t)(next - start));
        else if (ascii_sign(code))
            text_add(out, ascii_sign(code));
        else
            text_addf(out, "\\u%04x", code);
        width += taken >= 0 ? taken : (int)(text_length(out) - before);
    }
    text_free(&printable);
    return width;
}

int label_width(const char *string)
{
    struct text shown = {0};
    int width = label_write(string, &shown);
    text_free(&shown);
    return width;
}

struct label label_from(struct text *text)
{
    struct label label;
    utf8_copy(label.text, sizeof label.text, text_string(text));
    text_free(text);
    return label;
}

struct label label_cut(const char *string, int width, enum align align)
{
    struct text whole = {0};
    int whole_width = label_write(string, &whole);
    if (whole_width <= width)
        return label_from(&whole);

    /* Finds the character at which the part to keep ends, or starts. */
    bool keeps_end = align == ALIGN_PATH;
    const char *start = text_string(&whole), *edge = start;
    for (int passed = 0; *edge && !(keeps_end && whole_width - passed < width);) {
        const char *next = edge;
        passed += wcwidth((wchar_t)utf8_next(&next));
        if (!keeps_end && passed >= width)
            break;
        edge = next;
    }
    struct text cut = {0};
    if (width > 0) {
        text_add_bytes(&cut, start, keeps_end ? 0 : (size_t)(edge - start));
        label_write(UTF8_ELLIPSIS, &cut);
        text_add(&cut, keeps_end ? edge : "");
    }
    text_free(&whole);
    return label_from(&cut);
}

struct label label_cut_path(const char *path, int width)
{
    struct label label = label_cut(path, width, ALIGN_PATH);
    /* Leaves out a name whose start was cut off. */
    const char *slash = strchr(label.text, '/');
    return slash && label_width(path) > width
               ? label_cut(label_format(UTF8_ELLIPSIS "%s", slash).text, width, ALIGN_PATH)
               : label;
}

struct label label_path(const struct summary *summary, uint32_t path, int width)
{
    struct text whole = {0};
    summary_path_write(summary, path, &whole);
    struct label label = label_cut_path(text_string(&whole), width);
    text_free(&whole);
    return label;
}

struct label label_row_path(const struct figures *figures, const struct row *row, int width)
{
    struct text whole = {0};
    figures_row_path_write(figures, row, &whole);
    struct label label = label_cut_path(text_string(&whole), width);
    text_free(&whole);
    return label;
}

struct label label_format(const char *format, ...)
{
    struct label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

struct label label_unit(enum unit unit, double value)
{
    return LABEL_OF(unit_write, unit, value);
}

struct label label_column(enum column_id column, const struct row_figures *figures)
{
    return LABEL_OF(column_write, column, figures);
}

struct label label_duration(double ms)
{
    return ms == 0 ? label_format("0") : LABEL_OF(duration_write, ms);
}

struct label label_percentile(double ms, double most_ms)
{
    return LABEL_OF(percentile_write, ms, most_ms);
}

struct label label_ns(uint64_t ns)
{
    return label_duration((double)ns / 1e6);
}

struct label label_bar(double fraction, int width)
{
    return LABEL_OF(plot_bar, fraction, width, plot_locale_charset());
}

struct label label_cost(double percent)
{
    return percent < 0.005   ? label_format("<0.01%%")
           : percent < 9.995 ? label_format("%.2f%%", percent)
                             : label_unit(UNIT_PERCENT, percent);
}

struct label label_age(double ms)
{
    if (ms < 59500)
        return label_format("%.0fs", ms / 1e3);
    return ms < 3599500 ? label_format("%dm", (int)(ms + 500) / 60000) : label_duration(ms + 500);
}

struct label label_ago(double ms)
{
    return label_format("%s ago", label_age(ms).text);
}

struct label label_clock(uint64_t time_ms)
{
    struct label label = {""};
    time_t seconds = (time_t)(time_ms / 1000);
    struct tm local;
    if (localtime_r(&seconds, &local))
        strftime(label.text, sizeof label.text, "%T", &local);
    return label;
}
