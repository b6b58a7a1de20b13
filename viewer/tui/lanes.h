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

/* Shows the whole of a timeline that has just been built, with its main bar selected. */
void lanes_reset(struct lanes *lanes);

/* These move the selection, and keep it in view. */
void lanes_move_by_rows(struct lanes *lanes, long steps);
void lanes_move_by_bars(struct lanes *lanes, long steps);
void lanes_click(struct lanes *lanes, int x, int y);

/* Around the selection, if that is in view. A factor above 1 zooms in. */
void lanes_zoom(struct lanes *lanes, double factor);

/* Fills the width with the selection; or, if it does so now, with the whole frame. */
void lanes_zoom_to_selection(struct lanes *lanes);

/* By so many times the length that is in view. */
void lanes_pan(struct lanes *lanes, double lengths);

/* Takes as many of the canvas's lines as it can use. */
void lanes_paint(struct lanes *lanes, struct canvas *canvas);

/* What the kinds of bar that this timeline has look like. */
void lanes_describe_bars(const struct lanes *lanes, struct line *line);
