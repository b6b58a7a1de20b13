/* Short pieces of text that are safe to put on a terminal, and their widths there.
 * A phrase is returned by value, so that it can stand as an argument: phrase_duration(ms).text. */
#pragma once

#include "protocol/report/column.h"

struct phrase {
    char text[1024];
};

enum align {
    ALIGN_RIGHT,
    ALIGN_LEFT,
    ALIGN_PATH, /* to the left, but cut at its start, since a path says most at its end */
};

/* Adds a string as this locale's terminal can show it, and returns how many columns it takes. */
int phrase_write(const char *string, struct text *out);
int phrase_width(const char *string);

/* In at most `width` columns, with an ellipsis where it was cut. */
struct phrase phrase_cut(const char *string, int width, enum align align);
struct phrase phrase_path(const struct summary *summary, uint32_t path, int width);

struct phrase phrase_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct phrase phrase_unit(enum unit unit, double value);
struct phrase phrase_column(enum column_id column, const struct row_figures *figures);
struct phrase phrase_duration(double ms);
struct phrase phrase_ns(uint64_t ns);
struct phrase phrase_bar(double fraction, int width);

/* A share of a core, which is mostly tiny: "0.02%". */
struct phrase phrase_cost(double percent);

/* "48s ago", "4m ago". */
struct phrase phrase_ago(double ms);

/* The local time of day at a Unix time: "14:03:27". */
struct phrase phrase_clock(uint64_t time_ms);

/* "1 frame", "2 frames". */
struct phrase phrase_count(uint64_t count, const char *one, const char *many);

/* Takes the text, and frees it. */
struct phrase phrase_from(struct text *text);
