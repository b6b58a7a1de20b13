/* The foot of the screen: the latest message, a line on the selection, and the keys that help. */
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <inttypes.h>

static const uint64_t remark_lasts_ns = 5000000000, problem_lasts_ns = 60000000000;

/* False if there is nothing to say. */
static bool describe_message(const struct ui *ui, int width, struct line *line)
{
    if (ui->remark.text && ui->now_ns < ui->remark.time_ns + remark_lasts_ns) {
        line_add(line, 0, STYLE_ACCENT, "%s", label_cut(ui->remark.text, width, ALIGN_LEFT).text);
        return true;
    }
    uint64_t unseen = ui->problem_count - ui->problems_dismissed;
    if (!unseen || ui_page(ui) == &sources_page)
        return false;
    const struct timed_text *latest = &ui->problems.items[ui->problems.count - 1];
    if (ui->now_ns >= latest->time_ns + problem_lasts_ns)
        return false;
    struct label more =
        unseen > 1 ? label_format("  (L lists %" PRIu64 ")", unseen) : (struct label){""};
    /* A message ends with its cause, and may start with a long path. */
    line_add(line, 0, STYLE_WARNING, "%s",
             label_cut(latest->text, width - label_width(more.text), ALIGN_PATH).text);
    line_add(line, 0, STYLE_FAINT, "%s", more.text);
    return true;
}

/* What a key would do now, for a hint that has a star in place of its words. */
static struct label changing_words(const struct ui *ui, char key)
{
    const struct view_state *view = &ui->view;
    bool has_loop = view_state_loop(view) != NO_INDEX;
    switch (key) {
    case '4':
        return label_format("slow %ss", view_state_noun(view));
    case 'c':
        if (!scope_columns_are_per_call(ui))
            return label_format("per call");
        return has_loop ? label_format("per %s", view_state_noun(view)) : label_format("totals");
    case 'f':
        return label_format("%s", columns[scope_columns_order(ui, COLUMN_HALF_CUT).column].title);
    case 'w':
        return label_format("%s", span_name(span_other(ui_span(ui))));
    default: /* Space */
        return label_format(ui->playback.paused ? "resume" : "pause");
    }
}

/* With a first rank of 0 they all stay; else the last go first. */
static void describe_hints(const struct ui *ui, const char *hints, int first_rank,
                           struct line *line)
{
    for (int rank = first_rank; *hints; rank += first_rank != 0) {
        const char *words = strchr(hints, ' ') + 1, *end = strstr(words, "  ");
        end = end ? end : strchr(words, '\0');
        struct label shown = *words == '*' ? changing_words(ui, *hints)
                                           : label_format("%.*s", (int)(end - words), words);
        line_add(line, rank, STYLE_KEY, "%s%.*s", line->parts.count ? "  " : "",
                 (int)(words - 1 - hints), hints);
        line_add(line, rank, STYLE_PLAIN, " %s", shown.text);
        hints = end + strspn(end, " ");
    }
}

static void describe_position(const struct ui *ui, int lines_below, struct line *status)
{
    status->rightwards = true;
    if (lines_below)
        line_add(status, 0, STYLE_FAINT, "  ↓ %d more ", lines_below);
    if (!ui_page(ui)->is_list)
        return;
    const struct list *list = &ui->lists[ui->page];
    if (list->items.count > (size_t)list->height)
        line_add(status, 3, STYLE_FAINT, "  %zu/%zu ", list->selected + 1, list->items.count);
}

static void describe_keys(const struct ui *ui, int width, struct line *line)
{
    const struct page *page = ui_page(ui);
    const struct text *filter = page->is_list ? &ui->lists[ui->page].filter.typed : NULL;
    if (filter && text_length(filter)) {
        line_add(line, 0, STYLE_WARNING, "Filter: %s",
                 label_cut(text_string(filter), width / 4, ALIGN_LEFT).text);
        describe_hints(ui, "Esc clear", 0, line);
    }
    if (ui->view.present || page == &help_page)
        describe_hints(ui, page->hints, 1, line);
    describe_hints(ui, "? help  q quit", 0, line);
}

static void paint_indented(struct line *line, struct canvas *canvas)
{
    canvas->x = 1;
    line_paint(line, canvas);
}

void footer_paint(const struct ui *ui, struct canvas *canvas, int lines_below)
{
    struct line message = {0}, caution = {0}, status = {0}, keys = {0};
    int width = canvas->width - 1;
    if (ui_page(ui)->describe)
        ui_page(ui)->describe(ui, width, &status, &caution);
    describe_position(ui, lines_below, &status);
    if (ui->prompt)
        prompt_describe(ui, width, &keys);
    else
        describe_keys(ui, width, &keys);

    bool has_message = describe_message(ui, width, &message);
    paint_indented(has_message ? &message : &caution, canvas);
    array_free(&caution.parts);
    paint_indented(&status, canvas);
    paint_indented(&keys, canvas);
}
