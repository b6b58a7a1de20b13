/* A line made of parts, which drops the least important ones, whole, until it fits. */
#include "viewer/tui/line.h"

#include "viewer/base/or_die.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

struct line_part {
    struct label label;
    int width, rank;
    enum style style;
    bool rightwards;
};

void line_add(struct line *line, int rank, enum style style, const char *format, ...)
{
    struct line_part *part = or_die(array_push(&line->parts));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part->label.text, sizeof part->label.text, format, arguments);
    va_end(arguments);
    part->width = label_width(part->label.text);
    part->rank = rank;
    part->style = style;
    part->rightwards = line->rightwards;
}

static int width_below(const struct line *line, int rank, bool rightwards)
{
    int width = 0;
    ARRAY_FOR_EACH (part, &line->parts)
        width += part->rank < rank && part->rightwards == rightwards ? part->width : 0;
    return width;
}

void line_paint(struct line *line, struct canvas *canvas)
{
    int dropped = INT_MAX;
    ARRAY_FOR_EACH (part, &line->parts) {
        int next = part->rank + 1;
        int width = width_below(line, next, false) + width_below(line, next, true);
        if (part->rank && part->rank < dropped && canvas->x + width > canvas->width)
            dropped = part->rank;
    }
    int right_start = canvas->width - width_below(line, dropped, true);
    ARRAY_FOR_EACH (part, &line->parts) {
        if (part->rightwards && canvas->x < right_start)
            canvas->x = right_start;
        if (part->rank < dropped)
            canvas_put(canvas, part->style, part->label.text);
    }
    canvas_next_line(canvas);
    array_free(&line->parts);
}
