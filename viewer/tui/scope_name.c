/* A row's name in the scopes table. */
#include "viewer/tui/scope_name.h"

#include "viewer/tui/page.h"

#include <sys/param.h>

enum {
    WIDEST_NAME = 70,
    SIGN_WIDTH = 2,
    LEAST_SUFFIX = 3,
};

/* In a call tree, a scope shows its whole path unless its caller is also its parent. */
static bool shows_whole_path(const struct ui *ui, const struct row *row)
{
    const struct figures *figures = ui->view.figures;
    uint32_t above = row->parent == NO_INDEX ? NO_INDEX : figures->rows.items[row->parent].path;
    return !row_is_estimate(row) &&
           (ui_is_flat(ui) || figures->summary->paths.items[row->path].parent != above);
}

/* What follows the name where there is room: "in" a function's scope, or "on" another loop. */
struct suffix {
    const char *word, *name;
};

static struct suffix suffix_of(const struct ui *ui, const struct row *row)
{
    if (row->kind == ROW_FUNCTION && ui_is_flat(ui))
        return (struct suffix){" in ", row_scope(ui->view.figures, row)->name};
    const char *loop = row->kind == ROW_FUNCTION ? NULL : scope_other_loop(&ui->view, row);
    return loop ? (struct suffix){" on ", loop} : (struct suffix){"", ""};
}

static const char *mark_of(const struct row *row, const struct outline_line *line)
{
    return row->kind != ROW_FUNCTION ? "" : line->skips ? "… ~" : "~";
}

static struct label remark_of(const struct row *row, const struct outline_line *line)
{
    return line->left_out ? label_format("%s +%u", row_remark(row), line->left_out)
                          : label_format("%s", row_remark(row));
}

/* Counts bytes, not columns: that errs on the wide side, and is quick for 10,000 rows. Scopes count
 * also while folded away, so that a fold moves no column. */
int scope_names_longest(const struct ui *ui)
{
    const struct summary *summary = ui->view.figures->summary;
    size_t longest = strlen("▾ Gauges");
    ARRAY_FOR_EACH (row, &ui->view.figures->rows) {
        if (row->kind == ROW_FUNCTION)
            return WIDEST_NAME;
        struct suffix suffix = suffix_of(ui, row);
        size_t length = strlen(row_remark(row)) + strlen(suffix.word) + strlen(suffix.name) +
                        (ui_is_flat(ui) ? 0 : 2 * row->depth + 1);
        bool whole = shows_whole_path(ui, row);
        length += whole ? !ui_is_flat(ui) : 1 + strlen(row->name);
        for (uint32_t path = row->path; whole && path != NO_INDEX && length < WIDEST_NAME;
             path = summary->paths.items[path].parent)
            length += 1 + strlen(summary->paths.items[path].name);
        longest = MAX(longest, length);
    }
    return (int)MIN(longest, WIDEST_NAME);
}

/* It stops at half the column, so that deep rows' names still show. A function's takes one
 * column, since their chains are long. */
static int indent_of(const struct ui *ui, const struct outline_line *line, int width)
{
    const struct row *row = &ui->view.figures->rows.items[line->row];
    int scopes = (int)row_scope(ui->view.figures, row)->depth;
    int indent = 2 * scopes + ((int)line->depth > scopes ? (int)line->depth - scopes + 1 : 0);
    return MIN(indent, width / 4 * 2);
}

void scope_name_add(const struct ui *ui, const struct outline_line *line, int width,
                    name_list *names)
{
    const struct row *row = &ui->view.figures->rows.items[line->row];
    int room = width - (int)strlen(remark_of(row, line).text) - label_width(mark_of(row, line)) -
               (ui_is_flat(ui) ? 0 : indent_of(ui, line, width) + SIGN_WIDTH);
    struct text name = {0};
    if (shows_whole_path(ui, row))
        figures_row_path_write(ui->view.figures, row, &name);
    else
        text_add(&name, row->name);
    names_add(names, text_string(&name), room, shows_whole_path(ui, row));
    text_free(&name);
}

void scope_name_paint(const struct ui *ui, const struct outline_line *line, const char *name,
                      int width, enum style style, struct canvas *canvas)
{
    const struct row *row = &ui->view.figures->rows.items[line->row];
    int end = canvas->x + width;
    if (!ui_is_flat(ui)) {
        canvas->x += indent_of(ui, line, width);
        canvas_put(canvas, STYLE_FAINT, !line->has_children ? "  " : line->folded ? "▸ " : "▾ ");
    }
    canvas_put(canvas, STYLE_FAINT, mark_of(row, line));
    canvas_put(canvas, style, name);
    canvas_put(canvas, STYLE_FAINT, remark_of(row, line).text);
    struct suffix suffix = suffix_of(ui, row);
    int room = end - canvas->x - (int)strlen(suffix.word);
    if (room >= LEAST_SUFFIX) {
        canvas_put(canvas, STYLE_FAINT, suffix.word);
        canvas_put(canvas, STYLE_FAINT, label_cut(suffix.name, room, ALIGN_PATH).text);
    }
    canvas->x = end + 1;
}
