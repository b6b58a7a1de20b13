/* Short pieces of text that are safe to put on a terminal, and their widths there.
 * A label is returned by value, so that it can be an argument: label_duration(ms).text. */
#pragma once

#include "protocol/report/column.h"
#include "protocol/report/table_layout.h"

struct label {
    char text[1024];
};

/* Adds a string as this locale's terminal can show it, and returns how many columns it takes. */
int label_write(const char *string, struct text *out);
int label_width(const char *string);

/* In at most `width` columns, with an ellipsis where it was cut. */
struct label label_cut(const char *string, int width, enum align align);
struct label label_cut_path(const char *path, int width);
struct label label_path(const struct summary *summary, uint32_t path, int width);
struct label label_row_path(const struct figures *figures, const struct row *row, int width);

struct label label_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct label label_unit(enum unit unit, double value);
struct label label_column(enum column_id column, const struct row_figures *figures);
struct label label_duration(double ms);
struct label label_percentile(double ms, double most_ms);
struct label label_ns(uint64_t ns);
struct label label_bar(double fraction, int width);

/* A share of a core, which is mostly tiny: "0.02%". */
struct label label_cost(double percent);

/* "48s" and "4m"; "48s ago" and "4m ago". */
struct label label_age(double ms);
struct label label_ago(double ms);

/* The local time of day at a Unix time: "14:03:27". */
struct label label_clock(uint64_t time_ms);

/* Takes the text, and frees it. */
struct label label_from(struct text *text);

/* What a function adds to the text that is its last argument. */
#define LABEL_OF(write, ...)             \
    __extension__({                      \
        struct text written_ = {0};      \
        (write)(__VA_ARGS__, &written_); \
        label_from(&written_);           \
    })
