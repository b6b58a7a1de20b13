/* A region of the screen that is written line by line, and may be scrolled. Whatever is put on it
 * is first made safe for the terminal, and what falls outside is left out. */
#pragma once

#include "viewer/tui/label.h"

/* Each is told apart by weight or by words too, so colour is never the only signal. */
enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_KEY,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_ALARM,
    STYLE_BANNER,
    STYLE_HEADING,
    STYLE_SELECTED,
    STYLE_BAR,
    STYLE_CAUSE,
    STYLE_SCOPE, /* boxes of the flame graph */
    STYLE_FUNCTION,
    STYLE_COUNT,
};

enum {
    GUTTER = 1, /* the first column, for the sign of the selection */
    INDENT = 3, /* of what stands under a title */
};

struct canvas {
    int top, height, width;
    int scroll;        /* lines before this one are above the region */
    int line, x;       /* where the next text goes */
    enum style filled; /* unless STYLE_PLAIN, the style of all on this line */
};

/* Call it once curses has started. */
void canvas_styles_start(void);

/* Blanks the screen, and gives all of it. canvas_show makes it appear. */
struct canvas canvas_blank(void);
void canvas_show(void);

/* The region of so many lines that starts at the canvas's present one. */
struct canvas canvas_region(const struct canvas *canvas, int height);

int canvas_lines_left(const struct canvas *canvas);
bool canvas_line_is_visible(const struct canvas *canvas);
void canvas_next_line(struct canvas *canvas);

/* Gives the whole of the present line one style. */
void canvas_fill(struct canvas *canvas, enum style style);

/* Text that does not fit is left out whole, with the rest of the line, so no number is cut. */
void canvas_put(struct canvas *canvas, enum style style, const char *text);

/* Takes exactly `width` columns and a space. A longer text is cut, so this is for names. */
void canvas_cell(struct canvas *canvas, enum style style, int width, enum align align,
                 const char *text);

/* Whole lines: prose broken between words to go on at the present column, text with line ends
 * that stays at the present column, and the title of a section. */
void canvas_wrap(struct canvas *canvas, enum style style, const char *text);
void canvas_block(struct canvas *canvas, enum style style, const char *text);
void canvas_title(struct canvas *canvas, const char *title);

/* Faint prose, for a page that has nothing to show. */
void canvas_note(struct canvas *canvas, const char *text);
