/* The loops, and where each thread is right now: its open scopes and their ages. */
#include "protocol/report/slowdown.h"
#include "protocol/report/stall.h"
#include "viewer/tui/page.h"

#include <sys/param.h>

enum {
    AGE_WIDTH = 8,
    NAME_WIDTH = 16,
};

struct label stack_label(const struct summary *summary, const struct summary_stack *stack,
                         int width)
{
    struct text text = {0};
    uint32_t outer = NO_INDEX;
    ARRAY_FOR_EACH (scope, &stack->scopes) {
        const struct summary_path *path = &summary->paths.items[scope->path];
        text_add(&text, text_length(&text) ? " › " : "");
        if (outer != NO_INDEX && path->parent == outer)
            text_add(&text, path->name);
        else
            summary_path_write(summary, scope->path, &text);
        text_addf(&text, "%s %s", scope->idle ? " (idle)" : "", label_ns(scope->age_ns).text);
        outer = scope->path;
    }
    /* Outer scopes go first, and whole, so that no age is cut. */
    const char *shown = stack->scopes.count ? text_string(&text) : "in no scope";
    bool cut = false;
    for (const char *next; label_width(shown) + 2 * cut > width && (next = strstr(shown + 1, "›"));
         cut = true)
        shown = next;
    struct label label =
        label_cut(label_format("%s%s", cut ? "… " : "", shown).text, width, ALIGN_PATH);
    text_free(&text);
    return label;
}

/* The process ran on after its last summary, so its stacks must not pass for those of a crash. */
static struct label age_title(const struct process_view *process)
{
    struct label when = process->recorded
                            ? label_format("at %s", label_clock(process->summary->time_ms).text)
                            : label_ago(process->unheard_ms);
    return label_format("Open scopes when last heard, %s%s", when.text,
                        process->state == PROCESS_GONE ? ": not where it ended" : "");
}

void stacks_paint_briefly(const struct process_view *process, struct canvas *canvas)
{
    const struct summary *summary = process->summary;
    if (!summary->stacks.count || process->state == PROCESS_EXITED || canvas_lines_left(canvas) < 3)
        return;
    size_t left = 0, longest = 0;
    ARRAY_FOR_EACH (stack, &summary->stacks)
        left += stack->scopes.count > 0;
    if (!left)
        return;
    canvas_title(canvas, process_view_is_live(process) ? "Open scopes" : age_title(process).text);
    ARRAY_FOR_EACH (thread, &summary->threads)
        longest = MAX(longest, strlen(thread->name));
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        if (!stack->scopes.count)
            continue;
        canvas->x = INDENT;
        if (canvas_lines_left(canvas) == 1 && left > 1) {
            canvas_put(canvas, STYLE_FAINT,
                       label_format("and %zu more threads: press 5", left).text);
            return;
        }
        enum style style = summary_stack_stalled(summary, stack) ? STYLE_ALARM : STYLE_FAINT;
        canvas_cell(canvas, style, (int)MIN(longest, NAME_WIDTH) + 1, ALIGN_PATH,
                    summary->threads.items[stack->thread].name);
        canvas_put(canvas, style, stack_label(summary, stack, canvas->width - canvas->x - 1).text);
        canvas_next_line(canvas);
        left--;
    }
}

static void paint_stack_title(const struct summary *summary, const struct summary_stack *stack,
                              struct canvas *canvas)
{
    struct line line = {0};
    line_add(
        &line, 0, STYLE_STRONG, " %s",
        label_cut(summary->threads.items[stack->thread].name, canvas->width / 3, ALIGN_PATH).text);
    line_add(&line, 0, STYLE_FAINT, " %s",
             stack->tid ? label_format("%u", stack->tid).text : SUSPENDED_FIBER_NAME);
    if (summary_stack_stalled(summary, stack))
        line_add(&line, 0, STYLE_ALARM, "   stalled for %s",
                 label_ns(summary_stack_stall_ns(stack)).text);
    if (stall_is_holder(summary, stack))
        line_add(&line, 0, STYLE_WARNING, "   holds the mutex");
    ARRAY_FOR_EACH (loop, &summary->threads)
        if (stack->tid && loop->worst_member.tid == stack->tid)
            line_add(&line, 1, STYLE_PLAIN, "   the slowest of %s", loop->name);
    if (!stack->scopes.count)
        line_add(&line, 0, STYLE_FAINT, "   in no scope");
    if (stack->depth > stack->scopes.count)
        line_add(&line, 1, STYLE_FAINT, "   %zu of %u scopes", stack->scopes.count, stack->depth);
    if (stack->frame_work_ns)
        line_add(&line, 2, STYLE_FAINT, "   %s of work in this frame",
                 label_ns(stack->frame_work_ns).text);
    line_paint(&line, canvas);
}

static void paint_stack(const struct summary *summary, const struct summary_stack *stack,
                        struct canvas *canvas)
{
    paint_stack_title(summary, stack, canvas);
    struct label wait = LABEL_OF(stall_wait_write, summary, stack);
    if (*wait.text) {
        canvas->x = INDENT;
        canvas_wrap(canvas, stall_is_deadlock(summary, stack) ? STYLE_ALARM : STYLE_WARNING,
                    wait.text);
    }
    ARRAY_FOR_EACH (scope, &stack->scopes) {
        const struct summary_path *path = &summary->paths.items[scope->path];
        enum style style = scope->idle ? STYLE_FAINT : STYLE_PLAIN;
        struct line line = {0};
        line_add(&line, 0, style, " %*s  ", AGE_WIDTH + 1, label_ns(scope->age_ns).text);
        line_add(&line, 0, style, "%s%s", label_path(summary, scope->path, canvas->width - 20).text,
                 scope->idle ? " (idle)" : "");
        if (path->file)
            line_add(&line, 1, STYLE_FAINT, "  %s:%u", basename(path->file), path->line);
        line_paint(&line, canvas);
    }
    ARRAY_FOR_EACH (function, &stack->functions) {
        canvas->x = 1;
        canvas_cell(canvas, STYLE_FAINT, AGE_WIDTH + 1, ALIGN_RIGHT,
                    function == stack->functions.items ? "in" : "from");
        canvas->x++;
        canvas_wrap(canvas, function == stack->functions.items ? STYLE_STRONG : STYLE_PLAIN,
                    *function);
    }
}

/* Those that hold up a stalled thread go with the stalled. Returns how many it painted. */
static size_t paint_stacks(const struct view_state *view, bool stalled, struct canvas *canvas)
{
    const struct summary *summary = view->process.summary;
    uint32_t chosen = view->figures->request.thread;
    bool all = chosen == NO_INDEX || loop_is_requests(summary, chosen);
    size_t count = 0;
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        bool involved = summary_stack_stalled(summary, stack) || stall_is_holder(summary, stack);
        if (involved == stalled && (all || chosen == stack->thread)) {
            paint_stack(summary, stack, canvas);
            count++;
        }
    }
    return count;
}

static size_t paint_waiting(const struct summary *summary, struct canvas *canvas)
{
    size_t count = 0;
    ARRAY_FOR_EACH (context, &summary->contexts) {
        if (!context->waiting.count)
            continue;
        canvas->x = 1;
        canvas_wrap(canvas, context->idle ? STYLE_FAINT : STYLE_PLAIN,
                    LABEL_OF(waiting_write, summary, context).text);
        count++;
    }
    return count;
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    const struct process_view *process = &ui->view.process;
    if (!process_view_is_live(process) && process->state != PROCESS_EXITED)
        canvas_title(canvas, age_title(process).text);
    size_t stalled = paint_stacks(&ui->view, true, canvas);
    if (stalled)
        canvas_next_line(canvas);
    loop_table_paint(&ui->view, canvas);
    size_t waiting = paint_waiting(process->summary, canvas);
    if (!paint_stacks(&ui->view, false, canvas) && !stalled && !waiting)
        canvas_note(canvas, "No thread has a scope open.");
}

const struct page threads_page = {
    .title = "threads",
    .hints = "↑↓ scroll  Esc back  Tab process  t thread  w *  Space *  [] step  1-8 views",
    .paint = paint,
};
