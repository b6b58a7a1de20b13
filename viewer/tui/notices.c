/* The warnings under the header: a pause, stalls, lost links, and what could not be measured. */
#include "protocol/report/stall.h"
#include "viewer/tui/page.h"

#include <inttypes.h>

enum {
    SHOWN_STALLS = 2,
    SHOWN_FUNCTIONS = 12,
};

static void paint_pause(const struct ui *ui, struct canvas *canvas)
{
    const struct process_view *process = &ui->view.process;
    struct line line = {0};
    line_add(&line, 0, STYLE_WARNING, "PAUSED at %s, summary %zu of %zu",
             label_clock(process->summary->time_ms).text, process->step, process->steps);
    line_add(&line, 1, STYLE_FAINT, "   [ ] step, { } leap, Space resumes");
    line_paint(&line, canvas);
}

static void paint_banner(const char *text, struct canvas *canvas)
{
    canvas_fill(canvas, STYLE_BANNER);
    canvas_put(canvas, STYLE_BANNER, label_cut(text, canvas->width - 1, ALIGN_LEFT).text);
    canvas_next_line(canvas);
}

static void paint_stall(const struct summary *summary, const struct summary_stack *stack,
                        struct canvas *canvas)
{
    struct label opening =
        label_format(" %s %s  %s: ", stall_is_deadlock(summary, stack) ? "DEADLOCK" : "STALLED",
                     label_ns(summary_stack_stall_ns(stack)).text,
                     label_cut(summary->threads.items[stack->thread].name, 16, ALIGN_PATH).text);
    int room = canvas->width - label_width(opening.text) - 1;
    paint_banner(label_format("%s%s", opening.text, stack_label(summary, stack, room).text).text,
                 canvas);
    struct label wait = LABEL_OF(stall_wait_write, summary, stack);
    struct label functions = LABEL_OF(stall_functions_write, stack, SHOWN_FUNCTIONS);
    struct label both =
        label_format("   %s%s%s%s", wait.text, *wait.text && *functions.text ? ", " : "",
                     *functions.text ? "in " : "", functions.text);
    if (*wait.text && *functions.text && label_width(both.text) >= canvas->width) {
        paint_banner(label_format("   %s", wait.text).text, canvas);
        paint_banner(label_format("   in %s", functions.text).text, canvas);
    } else if (*wait.text || *functions.text) {
        paint_banner(both.text, canvas);
    }
}

static void paint_stalls(const struct ui *ui, struct canvas *canvas)
{
    const struct summary *summary = ui->view.figures->summary;
    size_t count = 0;
    bool explained = false;
    /* A deadlock comes first: other threads mostly stall behind it. */
    for (int deadlocked = 1; deadlocked >= 0; deadlocked--) {
        ARRAY_FOR_EACH (stack, &summary->stacks) {
            if (!summary_stack_stalled(summary, stack) ||
                stall_is_deadlock(summary, stack) != deadlocked || ++count > SHOWN_STALLS)
                continue;
            paint_stall(summary, stack, canvas);
            explained |= stack->functions.count;
        }
    }
    if (count > SHOWN_STALLS)
        paint_banner(label_format(" and %zu more thread%s: press 5", count - SHOWN_STALLS,
                                  text_plural((double)(count - SHOWN_STALLS)))
                         .text,
                     canvas);
    if (count && !explained && sampling_can_start(ui))
        paint_banner("   S shows its call stack, and what it waits for", canvas);
}

static void paint_switches(const struct summary *summary, struct canvas *canvas)
{
    uint64_t count = summary->losses[LOSS_SWITCHES];
    if (!count)
        return;
    canvas_put(canvas, STYLE_ALARM, "Warning: ");
    canvas_wrap(canvas, STYLE_ALARM,
                label_format("%" PRIu64 " %s, so figures may be wrong. Call it at each switch of "
                             "fiber or coroutine, and prof_fiber_leave on the way back.",
                             count, loss_kinds[LOSS_SWITCHES].meaning)
                    .text);
}

static void paint_losses(const struct summary *summary, struct canvas *canvas)
{
    struct text all = {0};
    if (summary->paused)
        text_add(&all, "the program has paused measuring; ");
    if (summary_overflowed(summary))
        text_add(&all, "scopes past a limit count under " OVERFLOW_NAME "; ");
    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        if (summary->losses[loss] && loss != LOSS_SWITCHES)
            text_addf(&all, "%" PRIu64 " %s; ", summary->losses[loss], loss_kinds[loss].meaning);
    if (text_length(&all)) {
        text_truncate(&all, text_length(&all) - strlen("; "));
        canvas_put(canvas, STYLE_WARNING, "Note: ");
        canvas_wrap(canvas, STYLE_WARNING, text_string(&all));
    }
    text_free(&all);
}

/* One line for the links in one state, however many they are. */
static void paint_links(const struct ui *ui, bool lost, struct canvas *canvas)
{
    const char *first = NULL;
    size_t count = 0;
    ARRAY_FOR_EACH (source, &ui->links)
        if (source->link == (lost ? LINK_LOST : LINK_FAILED) && !count++)
            first = source->label;
    if (!first)
        return;
    struct line line = {0};
    line_add(&line, 0, STYLE_ALARM, "%s %s", lost ? "Link lost:" : "Source failed:",
             label_cut(first, canvas->width / 2, ALIGN_PATH).text);
    if (count > 1)
        line_add(&line, 0, STYLE_ALARM, " and %zu more", count - 1);
    line_add(&line, 1, STYLE_FAINT, lost ? "   trying again; L says more" : "   L says why");
    line_paint(&line, canvas);
}

static void paint_progress(const struct ui *ui, struct canvas *canvas)
{
    ARRAY_FOR_EACH (source, &ui->links) {
        if (source->link != LINK_UP || source->bytes_read >= source->size)
            continue;
        double part = (double)source->bytes_read / (double)source->size;
        struct line line = {0};
        line_add(&line, 0, STYLE_PLAIN, "Reading %s  %.0f%% ",
                 label_cut(source->label, canvas->width / 2, ALIGN_PATH).text, 100 * part);
        line_add(&line, 1, STYLE_ACCENT, "%s", label_bar(part, 20).text);
        line_paint(&line, canvas);
        return;
    }
}

void notices_paint(const struct ui *ui, struct canvas *canvas)
{
    const struct view_state *view = &ui->view;
    if (ui->playback.paused && view->present)
        paint_pause(ui, canvas);
    if (!ui_is_global(ui)) {
        if (view->process.state == PROCESS_STALLED)
            paint_stalls(ui, canvas);
        paint_switches(view->figures->summary, canvas);
        paint_losses(view->figures->summary, canvas);
        sampling_paint_fault(ui, canvas);
    }
    if (ui_page(ui) != &sources_page) {
        paint_links(ui, true, canvas);
        paint_links(ui, false, canvas);
        paint_progress(ui, canvas);
    }
    if (ui->playback.fleet.refused)
        canvas_wrap(
            canvas, STYLE_WARNING,
            label_format("Processes past the limit of %d are left out: pick some with --name.",
                         FLEET_MAX_PROCESSES)
                .text);
}
