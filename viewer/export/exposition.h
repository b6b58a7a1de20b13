/* Prometheus's text format. It wants all the series of a family together, so each family gathers
 * its lines apart, and they are joined at the end. */
#pragma once

#include "protocol/histogram.h"

struct family {
    const char *name, *type, *help;
};

/* A histogram's bounds: the floors of every `step`th of our buckets from `first` to `last`. */
struct bounds {
    unsigned first, last, step;
};

/* Adds name="value" to a list of labels. */
void exposition_label(struct text *labels, const char *name, const char *value);

void exposition_sample(struct text *lines, const struct family *family, const struct text *labels,
                       double value);

void exposition_histogram(struct text *lines, const struct family *family,
                          const struct text *labels, struct bounds bounds,
                          const struct histogram *histogram, double sum_seconds);

/* How many series exposition_histogram writes. */
size_t exposition_histogram_size(struct bounds bounds);

/* Adds a family's heading and lines to the page, unless it has no lines. */
void exposition_family(struct text *page, const struct family *family, const struct text *lines);
