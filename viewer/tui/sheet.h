/* A band of the screen that is written line by line, and may be scrolled. Whatever is put on it
 * is first made safe for the terminal, and what falls outside is left out. */
#pragma once

#include "viewer/tui/phrase.h"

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
    STYLE_COUNT,
};

struct sheet {
    int top, height, width;
    int scroll;        /* lines before this one are above the band */
    int line, x;       /* where the next text goes */
    enum style filled; /* unless STYLE_PLAIN, the style of all on this line */
};

/* Call it once curses has started. */
void sheet_styles_start(void);

/* Blanks the screen, and gives all of it. sheet_show makes it appear. */
struct sheet sheet_blank(void);
void sheet_show(void);

/* The band of so many lines that starts at the sheet's present one. */
struct sheet sheet_band(const struct sheet *sheet, int height);

int sheet_lines_left(const struct sheet *sheet);
bool sheet_line_is_visible(const struct sheet *sheet);
void sheet_next_line(struct sheet *sheet);

/* Gives the whole of the present line one style. */
void sheet_fill(struct sheet *sheet, enum style style);

/* Puts all of it or, so that no number is ever cut, none of it and nothing more on this line. */
void sheet_put(struct sheet *sheet, enum style style, const char *text);

/* Takes exactly `width` columns and a space. A longer text is cut, so this is for names. */
void sheet_cell(struct sheet *sheet, enum style style, int width, enum align align,
                const char *text);

/* Whole lines: prose broken between words to go on at the present column, text with line ends
 * that stays at the present column, and the title of a section. */
void sheet_wrap(struct sheet *sheet, enum style style, const char *text);
void sheet_block(struct sheet *sheet, enum style style, const char *text);
void sheet_title(struct sheet *sheet, const char *title);
