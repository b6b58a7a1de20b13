/* The widget that draws a timeline: a time axis over a lane for each thread, with a selected call,
 * zoom and scrolling. */
#pragma once

#include "viewer/chart/timeline.h"
#include "viewer/tui/line.h"

struct lanes {
    struct timeline timeline;
    struct timeline_range range; /* the part in view */
    uint32_t row, bar;           /* the selection; `bar` is NO_INDEX in an empty row */
    uint32_t scroll;
    int top, height, left, width; /* of the bars on the screen, as last painted */
};

/* Shows the main range of a timeline that has just been built, with its main bar selected. */
void lanes_reset(struct lanes *lanes);

extern const struct chart lanes_chart;

/* By so many times the length that is in view. */
void lanes_pan(struct lanes *lanes, double lengths);

/* Takes as many of the canvas's lines as it can use. */
void lanes_paint(struct lanes *lanes, struct canvas *canvas);

/* What the kinds of bar that this timeline has look like. */
void lanes_describe_bars(const struct lanes *lanes, struct line *line);
