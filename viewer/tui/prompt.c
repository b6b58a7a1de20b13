/* The line at the foot of the screen where a filter or a speed-up is typed. */
#include "viewer/tui/page.h"

#include <curses.h>

enum {
    MAX_TYPED = 200,
    MAX_SPEEDUP = 1000000,
    DELETE = 127,
    CONTROL_U = 21,
};

bool prompt_takes(struct key key)
{
    return key.code >= 0 ? key.code != '\t' : key.code == -KEY_BACKSPACE;
}

static void edit(struct text *typed, int code)
{
    size_t length = text_length(typed);
    if (code == -KEY_BACKSPACE || code == DELETE || code == '\b') {
        while (length && (text_string(typed)[--length] & 0xc0) == 0x80)
            continue;
        text_truncate(typed, length);
    } else if (code == CONTROL_U || code == ESCAPE) {
        text_truncate(typed, 0);
    } else if (code >= ' ' && length < MAX_TYPED) {
        text_addf(typed, "%c", code);
    }
}

/* Takes "4", "4x", "1.5" and "1,5". An empty answer means 2. */
static enum redo set_speedup(struct ui *ui)
{
    struct label number = label_format("%s", text_string(&ui->typed));
    char *comma = strchr(number.text, ','), *end;
    /* Before three digits, a comma may as well mark thousands. */
    if (comma && strspn(comma + 1, "0123456789") != 3)
        *comma = '.';
    double speedup = strtod(number.text, &end);
    if (!*number.text)
        speedup = HALF_CUT;
    if (end[strspn(end, "xX ")] || !(speedup > 1 && speedup <= MAX_SPEEDUP)) {
        ui_remark(ui, "Type a number above 1, up to a million, such as 4 or 1.5.");
        return REDO_NOTHING;
    }
    ui->view.speedup = speedup;
    ui->prompt = PROMPT_NONE;
    return REDO_VIEW;
}

enum redo prompt_press(struct ui *ui, struct key key)
{
    enum prompt_kind kind = ui->prompt;
    if (kind == PROMPT_SPEEDUP && key.code == '\n')
        return set_speedup(ui);
    if (key.code == '\n' || key.code == ESCAPE)
        ui->prompt = PROMPT_NONE;
    edit(&ui->typed, key.code);

    struct list *list = ui_list(ui);
    if (kind != PROMPT_FILTER || !list)
        return REDO_NOTHING;
    filter_set(&list->filter, text_string(&ui->typed));
    list_select_later(list, list->selected_id);
    list->seeking = true;
    return REDO_LINES;
}

void prompt_describe(const struct ui *ui, int width, struct line *line)
{
    bool filter = ui->prompt == PROMPT_FILTER;
    line_add(line, 0, STYLE_KEY, filter ? "Find: " : "How many times as fast? ");
    line_add(line, 0, STYLE_PLAIN, "%s",
             label_cut(text_string(&ui->typed), width / 2, ALIGN_PATH).text);
    line_add(line, 0, STYLE_SELECTED, " ");
    line->rightwards = true;
    line_add(line, 1, STYLE_FAINT,
             filter ? "  !word excludes, Enter keeps, Esc clears "
                    : "  Enter accepts, Esc cancels ");
}
