/* A line made of parts, which drops the least important ones, whole, until it fits. */
#pragma once

#include "viewer/tui/canvas.h"

/* A zeroed one is empty. */
struct line {
    ARRAY(struct line_part) parts;
    bool rightwards; /* set it, and the parts added from then on go at the right edge */
};

/* Parts of one rank stay or go together, and the highest rank goes first. */
void line_add(struct line *line, int rank, enum style style, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Paints it from the canvas's present column, goes to the next line, and frees it. */
void line_paint(struct line *line, struct canvas *canvas);
