/* Prometheus's text format. */
#include "viewer/export/exposition.h"

#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"

#include <inttypes.h>
#include <math.h>

/* The format has escapes for three characters. The others that a terminal would act on reach
 * Prometheus spelled out, as the viewer shows them. */
void exposition_label(struct text *labels, const char *name, const char *value)
{
    text_addf(labels, "%s%s=\"", text_length(labels) ? "," : "", name);
    while (*value) {
        const char *start = value;
        uint32_t code = utf8_next(&value);
        char character[5] = {0};
        memcpy(character, start, (size_t)(value - start));
        if (code != '\n' && code != UTF8_INVALID &&
            (code == '"' || code == '\\' || !text_is_printable(code)))
            text_add(labels, "\\");
        text_add_printable(labels, character);
    }
    text_add(labels, "\"");
    or_die(!labels->failed);
}

static void add_series(struct text *lines, const struct family *family, const char *suffix,
                       const struct text *labels)
{
    text_add(lines, family->name);
    text_add(lines, suffix);
    text_add(lines, "{");
    text_add(lines, text_string(labels));
}

void exposition_sample(struct text *lines, const struct family *family, const struct text *labels,
                       double value)
{
    if (text_length(labels)) {
        add_series(lines, family, "", labels);
        text_add(lines, "}");
    } else {
        text_add(lines, family->name);
    }
    if (isnan(value))
        text_add(lines, " NaN\n");
    else
        text_addf(lines, " %.15g\n", value);
}

/* Our buckets leave out their upper end and Prometheus's include it. Durations are whole
 * nanoseconds, so a bound 1 ns under one of our floors makes every count exact. */
void exposition_histogram(struct text *lines, const struct family *family,
                          const struct text *labels, struct bounds bounds,
                          const struct histogram *histogram, double sum_seconds)
{
    uint64_t below = 0;
    unsigned bucket = 0;
    for (unsigned bound = bounds.first; bound <= bounds.last; bound += bounds.step) {
        for (; bucket < bound; bucket++)
            below += histogram->counts[bucket];
        uint64_t ns = (uint64_t)histogram_floor_ns(bound) - 1;
        add_series(lines, family, "_bucket", labels);
        text_addf(lines, ",le=\"%" PRIu64 ".%09" PRIu64 "\"} %" PRIu64 "\n", ns / 1000000000,
                  ns % 1000000000, below);
    }
    add_series(lines, family, "_bucket", labels);
    text_addf(lines, ",le=\"+Inf\"} %" PRIu64 "\n", histogram->total);
    add_series(lines, family, "_sum", labels);
    text_addf(lines, "} %.15g\n", sum_seconds);
    add_series(lines, family, "_count", labels);
    text_addf(lines, "} %" PRIu64 "\n", histogram->total);
}

size_t exposition_histogram_size(struct bounds bounds)
{
    size_t inf_sum_and_count = 3;
    return (bounds.last - bounds.first) / bounds.step + 1 + inf_sum_and_count;
}

void exposition_family(struct text *page, const struct family *family, const struct text *lines)
{
    or_die(!lines->failed);
    if (!text_length(lines))
        return;
    text_addf(page, "# HELP %s %s\n", family->name, family->help);
    text_addf(page, "# TYPE %s %s\n", family->name, family->type);
    text_add_bytes(page, text_string(lines), text_length(lines));
    or_die(!page->failed);
}
