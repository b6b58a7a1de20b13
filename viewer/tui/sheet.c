/* A band of the screen that is written line by line. All drawing goes through here. */
#include "viewer/tui/sheet.h"

#include <ctype.h>
#include <curses.h>

enum {
    OWN = -1 /* the terminal's own colour */
};

/* Mid tones, which read on dark and on light backgrounds alike. */
static const struct look {
    attr_t plain;    /* without colours */
    attr_t coloured; /* with 256 */
    short ink, paper;
    short basic_ink; /* with 8, beside `plain` */
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, OWN, OWN, OWN},
    [STYLE_FAINT] = {A_DIM, A_NORMAL, 244, OWN, OWN},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, OWN, OWN, OWN},
    [STYLE_ACCENT] = {A_NORMAL, A_NORMAL, 32, OWN, COLOR_CYAN},
    [STYLE_KEY] = {A_BOLD, A_BOLD, 32, OWN, OWN},
    [STYLE_GOOD] = {A_NORMAL, A_NORMAL, 29, OWN, COLOR_GREEN},
    [STYLE_WARNING] = {A_BOLD, A_NORMAL, 166, OWN, COLOR_MAGENTA},
    [STYLE_ALARM] = {A_BOLD, A_BOLD, 167, OWN, COLOR_RED},
    [STYLE_BANNER] = {A_BOLD | A_REVERSE, A_BOLD, 231, 124, COLOR_RED},
    [STYLE_HEADING] = {A_BOLD | A_UNDERLINE, A_NORMAL, 231, 240, OWN},
    [STYLE_SELECTED] = {A_REVERSE, A_NORMAL, 231, 25, OWN},
};

static attr_t attributes[STYLE_COUNT];

void sheet_styles_start(void)
{
    const char *no_color = getenv("NO_COLOR");
    bool colours = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                   use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const struct look *look = &looks[style];
        /* A terminal with direct colour would take a palette's numbers for shades of blue. */
        bool rich = colours && COLORS == 256;
        attributes[style] = rich ? look->coloured : look->plain;
        if (colours && style != STYLE_PLAIN) {
            init_extended_pair(style, rich ? look->ink : look->basic_ink, rich ? look->paper : OWN);
            attributes[style] |= COLOR_PAIR(style);
        }
    }
}

struct sheet sheet_blank(void)
{
    erase();
    return (struct sheet){.height = LINES, .width = COLS};
}

void sheet_show(void)
{
    refresh();
}

static int screen_line(const struct sheet *sheet)
{
    return sheet->top + sheet->line - sheet->scroll;
}

struct sheet sheet_band(const struct sheet *sheet, int height)
{
    return (struct sheet){.top = screen_line(sheet), .height = height, .width = sheet->width};
}

int sheet_lines_left(const struct sheet *sheet)
{
    return sheet->scroll + sheet->height - sheet->line;
}

bool sheet_line_is_visible(const struct sheet *sheet)
{
    return sheet->line >= sheet->scroll && sheet_lines_left(sheet) > 0;
}

void sheet_next_line(struct sheet *sheet)
{
    sheet->line++;
    sheet->x = 0;
    sheet->filled = STYLE_PLAIN;
}

void sheet_fill(struct sheet *sheet, enum style style)
{
    sheet->filled = style;
    if (sheet_line_is_visible(sheet))
        mvhline(screen_line(sheet), 0, ' ' | attributes[style], sheet->width);
}

void sheet_put(struct sheet *sheet, enum style style, const char *text)
{
    struct text shown = {0};
    int width = phrase_write(text, &shown);
    if (sheet->x + width <= sheet->width && sheet_line_is_visible(sheet)) {
        attrset(attributes[sheet->filled ? sheet->filled : style]);
        mvaddstr(screen_line(sheet), sheet->x, text_string(&shown));
        attrset(A_NORMAL);
    }
    sheet->x += width;
    text_free(&shown);
}

void sheet_cell(struct sheet *sheet, enum style style, int width, enum align align,
                const char *text)
{
    int end = sheet->x + width;
    struct phrase cut = phrase_cut(text, width, align);
    if (align == ALIGN_RIGHT)
        sheet->x = end - phrase_width(cut.text);
    sheet_put(sheet, style, cut.text);
    sheet->x = end + 1;
}

/* A number keeps the word after it, which is mostly its unit. */
static const char *word_end(const char *text)
{
    const char *end = strchrnul(text, ' ');
    return *end && end > text && isdigit((unsigned char)end[-1]) ? strchrnul(end + 1, ' ') : end;
}

void sheet_wrap(struct sheet *sheet, enum style style, const char *text)
{
    int indent = sheet->x;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = word_end(text);
        struct phrase word = phrase_cut(phrase_format("%.*s", (int)(end - text), text).text,
                                        sheet->width - indent, ALIGN_PATH);
        if (sheet->x > indent && sheet->x + phrase_width(word.text) > sheet->width) {
            sheet_next_line(sheet);
            sheet->x = indent;
        }
        sheet_put(sheet, style, word.text);
        sheet->x++;
    }
    sheet_next_line(sheet);
}

void sheet_block(struct sheet *sheet, enum style style, const char *text)
{
    int indent = sheet->x;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        sheet->x = indent;
        sheet_put(sheet, style, phrase_format("%.*s", (int)(end - text), text).text);
        sheet_next_line(sheet);
    }
}

void sheet_title(struct sheet *sheet, const char *title)
{
    if (sheet->line)
        sheet_next_line(sheet);
    sheet->x = 1;
    sheet_wrap(sheet, STYLE_STRONG, title);
}
