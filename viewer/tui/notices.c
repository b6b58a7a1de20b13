/* The lines under the header that tell of what must not be missed: a pause, stalls, lost links,
 * and what the profiler could not measure. */
#include "viewer/tui/page.h"

#include <inttypes.h>

enum {
    SHOWN_STALLS = 2
};

static void paint_pause(const struct ui *ui, struct sheet *sheet)
{
    const struct sight *sight = &ui->scene.sight;
    struct line line = {0};
    line_add(&line, 0, STYLE_WARNING, "PAUSED at %s, summary %zu of %zu",
             phrase_clock(sight->summary->time_ms).text, sight->step, sight->steps);
    line_add(&line, 1, STYLE_FAINT, "   [ ] step, { } leap, Space resumes");
    line_paint(&line, sheet);
}

static void paint_stalls(const struct summary *summary, struct sheet *sheet)
{
    size_t count = 0;
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        if (!summary_stack_stalled(stack) || ++count > SHOWN_STALLS)
            continue;
        sheet_fill(sheet, STYLE_BANNER);
        sheet_put(sheet, STYLE_BANNER,
                  phrase_format(
                      " STALLED %s  %s: ", phrase_ns(stack_stall_ns(stack)).text,
                      phrase_cut(summary->threads.items[stack->thread].name, 16, ALIGN_LEFT).text)
                      .text);
        sheet_put(sheet, STYLE_BANNER,
                  stack_phrase(summary, stack, sheet->width - sheet->x - 1).text);
        sheet_next_line(sheet);
    }
    if (count > SHOWN_STALLS) {
        sheet_fill(sheet, STYLE_BANNER);
        sheet_put(sheet, STYLE_BANNER,
                  phrase_format(" and %zu more threads: press 5", count - SHOWN_STALLS).text);
        sheet_next_line(sheet);
    }
}

static void paint_losses(const struct summary *summary, struct sheet *sheet)
{
    struct text all = {0};
    if (summary->paused)
        text_add(&all, "the program has paused measuring; ");
    if (summary_overflowed(summary))
        text_add(&all, "scopes past a limit count under " OVERFLOW_NAME "; ");
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        if (summary->losses[loss])
            text_addf(&all, "%" PRIu64 " %s; ", summary->losses[loss], loss_kinds[loss].meaning);
    if (text_length(&all)) {
        text_truncate(&all, text_length(&all) - strlen("; "));
        sheet_put(sheet, STYLE_WARNING, "Note: ");
        sheet_wrap(sheet, STYLE_WARNING, text_string(&all));
    }
    text_free(&all);
}

/* One line for the links in one state, however many they are. */
static void paint_links(const struct ui *ui, bool lost, struct sheet *sheet)
{
    const char *first = NULL;
    size_t count = 0;
    ARRAY_FOR_EACH (link, &ui->links)
        if (link->state == (lost ? UI_LINK_LOST : UI_LINK_FAILED) && !count++)
            first = link->label;
    if (!first)
        return;
    struct line line = {0};
    line_add(&line, 0, STYLE_ALARM, "%s %s", lost ? "Link lost:" : "Source failed:",
             phrase_cut(first, sheet->width / 2, ALIGN_PATH).text);
    if (count > 1)
        line_add(&line, 0, STYLE_ALARM, " and %zu more", count - 1);
    line_add(&line, 1, STYLE_FAINT, lost ? "   trying again; L says more" : "   L says why");
    line_paint(&line, sheet);
}

static void paint_progress(const struct ui *ui, struct sheet *sheet)
{
    ARRAY_FOR_EACH (link, &ui->links) {
        if (link->state != UI_LINK_UP || !(link->read_percent < 100))
            continue;
        struct line line = {0};
        line_add(&line, 0, STYLE_PLAIN, "Reading %s  %.0f%% ",
                 phrase_cut(link->label, sheet->width / 2, ALIGN_PATH).text, link->read_percent);
        line_add(&line, 1, STYLE_ACCENT, "%s", phrase_bar(link->read_percent / 100, 20).text);
        line_paint(&line, sheet);
        return;
    }
}

void notices_paint(const struct ui *ui, struct sheet *sheet)
{
    const struct scene *scene = &ui->scene;
    if (ui->timeline.paused && scene->present)
        paint_pause(ui, sheet);
    if (!ui_page(ui)->stands_alone) {
        if (scene->sight.state == PROCESS_STALLED)
            paint_stalls(scene->figures.summary, sheet);
        paint_losses(scene->figures.summary, sheet);
    }
    if (ui_page(ui) != &sources_page) {
        paint_links(ui, true, sheet);
        paint_links(ui, false, sheet);
        paint_progress(ui, sheet);
    }
    if (ui->timeline.fleet.refused)
        sheet_wrap(
            sheet, STYLE_WARNING,
            phrase_format("Processes past the limit of %d are left out: pick some with --name.",
                          FLEET_MAX_PROCESSES)
                .text);
}
