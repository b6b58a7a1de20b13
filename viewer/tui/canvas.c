/* A region of the screen that is written line by line. All drawing goes through here. */
#include "viewer/tui/canvas.h"

#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"

#include <ctype.h>
#include <curses.h>

enum {
    DEFAULT = -1 /* the terminal's own colour */
};

/* Mid tones, which read on dark and on light backgrounds alike. */
static const struct style_spec {
    attr_t plain;    /* without colours */
    attr_t coloured; /* with 256 */
    short foreground, background;
    short basic_foreground; /* with 8, beside `plain` */
} specs[STYLE_COUNT] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, DEFAULT, DEFAULT, DEFAULT},
    [STYLE_FAINT] = {A_DIM, A_NORMAL, 244, DEFAULT, DEFAULT},
    [STYLE_STRONG] = {A_BOLD, A_BOLD, DEFAULT, DEFAULT, DEFAULT},
    [STYLE_ACCENT] = {A_NORMAL, A_NORMAL, 32, DEFAULT, COLOR_CYAN},
    [STYLE_KEY] = {A_BOLD, A_BOLD, 32, DEFAULT, DEFAULT},
    [STYLE_GOOD] = {A_NORMAL, A_NORMAL, 29, DEFAULT, COLOR_GREEN},
    [STYLE_WARNING] = {A_BOLD, A_NORMAL, 166, DEFAULT, COLOR_MAGENTA},
    [STYLE_ALARM] = {A_BOLD, A_BOLD, 167, DEFAULT, COLOR_RED},
    [STYLE_BANNER] = {A_BOLD | A_REVERSE, A_BOLD, 231, 124, COLOR_RED},
    [STYLE_HEADING] = {A_BOLD | A_UNDERLINE, A_NORMAL, 231, 240, DEFAULT},
    [STYLE_SELECTED] = {A_REVERSE, A_NORMAL, 231, 25, DEFAULT},
    [STYLE_BAR] = {A_NORMAL, A_NORMAL, 231, 242, DEFAULT},
    [STYLE_CAUSE] = {A_BOLD, A_BOLD, 231, 124, COLOR_RED},
    [STYLE_SCOPE] = {A_NORMAL, A_NORMAL, 16, 215, COLOR_YELLOW},
    [STYLE_FUNCTION] = {A_NORMAL, A_NORMAL, 16, 223, DEFAULT},
};

static attr_t attributes[STYLE_COUNT];

void canvas_styles_start(void)
{
    const char *no_color = getenv("NO_COLOR");
    bool colours = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                   use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const struct style_spec *spec = &specs[style];
        /* A terminal with direct colour would take a palette's numbers for shades of blue. */
        bool rich = colours && COLORS == 256;
        attributes[style] = rich ? spec->coloured : spec->plain;
        if (colours && style != STYLE_PLAIN) {
            init_extended_pair(style, rich ? spec->foreground : spec->basic_foreground,
                               rich ? spec->background : DEFAULT);
            attributes[style] |= COLOR_PAIR(style);
        }
    }
}

struct canvas canvas_blank(void)
{
    erase();
    return (struct canvas){.height = LINES, .width = COLS};
}

void canvas_show(void)
{
    refresh();
}

static int screen_line(const struct canvas *canvas)
{
    return canvas->top + canvas->line - canvas->scroll;
}

struct canvas canvas_region(const struct canvas *canvas, int height)
{
    return (struct canvas){.top = screen_line(canvas), .height = height, .width = canvas->width};
}

int canvas_lines_left(const struct canvas *canvas)
{
    return canvas->scroll + canvas->height - canvas->line;
}

bool canvas_line_is_visible(const struct canvas *canvas)
{
    return canvas->line >= canvas->scroll && canvas_lines_left(canvas) > 0;
}

void canvas_next_line(struct canvas *canvas)
{
    canvas->line++;
    canvas->x = 0;
    canvas->filled = STYLE_PLAIN;
}

void canvas_fill(struct canvas *canvas, enum style style)
{
    canvas->filled = style;
    if (canvas_line_is_visible(canvas))
        mvhline(screen_line(canvas), 0, ' ' | attributes[style], canvas->width);
}

void canvas_put(struct canvas *canvas, enum style style, const char *text)
{
    struct text shown = {0};
    int width = label_write(text, &shown);
    if (canvas->x + width <= canvas->width && canvas_line_is_visible(canvas)) {
        attrset(attributes[canvas->filled ? canvas->filled : style]);
        mvaddstr(screen_line(canvas), canvas->x, text_string(&shown));
        attrset(A_NORMAL);
    }
    canvas->x += width;
    text_free(&shown);
}

void canvas_cell(struct canvas *canvas, enum style style, int width, enum align align,
                 const char *text)
{
    int end = canvas->x + width;
    struct label cut = label_cut(text, width, align);
    if (align == ALIGN_RIGHT)
        canvas->x = end - label_width(cut.text);
    canvas_put(canvas, style, cut.text);
    canvas->x = end + 1;
}

/* No line breaks between a number and the next word, which is mostly its unit. */
static const char *word_end(const char *text)
{
    const char *end = strchrnul(text, ' ');
    return *end && end > text && isdigit((unsigned char)end[-1]) ? strchrnul(end + 1, ' ') : end;
}

/* A word that is longer than a line goes on in the next, so that none of it is lost. */
static void put_word(struct canvas *canvas, enum style style, int indent, const char *word,
                     const char *end)
{
    bool splits =
        label_width(label_format("%.*s", (int)(end - word), word).text) > canvas->width - indent;
    for (const char *next; word < end; word = next) {
        next = splits ? word : end;
        if (splits)
            utf8_next(&next);
        struct label part = label_format("%.*s", (int)(next - word), word);
        if (canvas->x > indent && canvas->x + label_width(part.text) > canvas->width) {
            canvas_next_line(canvas);
            canvas->x = indent;
        }
        canvas_put(canvas, style, part.text);
    }
}

void canvas_wrap(struct canvas *canvas, enum style style, const char *text)
{
    int indent = canvas->x;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = word_end(text);
        put_word(canvas, style, indent, text, end);
        canvas->x++;
    }
    canvas_next_line(canvas);
}

void canvas_block(struct canvas *canvas, enum style style, const char *text)
{
    int indent = canvas->x;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        canvas->x = indent;
        char *line = or_die(strndup(text, (size_t)(end - text)));
        canvas_put(canvas, style, line);
        free(line);
        canvas_next_line(canvas);
    }
}

void canvas_title(struct canvas *canvas, const char *title)
{
    if (canvas->line)
        canvas_next_line(canvas);
    canvas->x = 1;
    canvas_wrap(canvas, STYLE_STRONG, title);
}

void canvas_note(struct canvas *canvas, const char *text)
{
    canvas->x = 1;
    canvas_wrap(canvas, STYLE_FAINT, text);
}
