/* Where each thread is right now: its open scopes and their ages, stalled threads first. */
#include "viewer/tui/page.h"

#include <sys/param.h>

enum {
    AGE_WIDTH = 8,
    NAME_WIDTH = 16,
};

uint64_t stack_stall_ns(const struct summary_stack *stack)
{
    return MAX(stack->quiet_ns, stack->frame_work_ns);
}

struct phrase stack_phrase(const struct summary *summary, const struct summary_stack *stack,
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
        text_addf(&text, "%s %s", scope->idle ? " (idle)" : "", phrase_ns(scope->age_ns).text);
        outer = scope->path;
    }
    /* Outer scopes go first, and whole, so that no age is cut. */
    const char *shown = stack->scopes.count ? text_string(&text) : "in no scope";
    bool cut = false;
    for (const char *next; phrase_width(shown) + 2 * cut > width && (next = strstr(shown + 1, "›"));
         cut = true)
        shown = next;
    struct phrase phrase =
        phrase_cut(phrase_format("%s%s", cut ? "… " : "", shown).text, width, ALIGN_PATH);
    text_free(&text);
    return phrase;
}

void stacks_paint_briefly(const struct sight *sight, struct sheet *sheet)
{
    const struct summary *summary = sight->summary;
    if (!summary->stacks.count || sight->state == PROCESS_EXITED || sheet_lines_left(sheet) < 3)
        return;
    sheet_title(sheet, sight_is_live(sight) ? "Open scopes" : "Open scopes when last heard");
    size_t left = summary->stacks.count, longest = 0;
    ARRAY_FOR_EACH (thread, &summary->threads)
        longest = MAX(longest, strlen(thread->name));
    ARRAY_FOR_EACH (stack, &summary->stacks) {
        sheet->x = 3;
        if (sheet_lines_left(sheet) == 1 && left > 1) {
            sheet_put(sheet, STYLE_FAINT,
                      phrase_format("and %zu more threads: press 5", left).text);
            return;
        }
        enum style style = summary_stack_stalled(stack) ? STYLE_ALARM : STYLE_FAINT;
        sheet_cell(sheet, style, (int)MIN(longest, NAME_WIDTH) + 1, ALIGN_LEFT,
                   summary->threads.items[stack->thread].name);
        sheet_put(sheet, style, stack_phrase(summary, stack, sheet->width - sheet->x - 1).text);
        sheet_next_line(sheet);
        left--;
    }
}

static void paint_stack_title(const struct summary *summary, const struct summary_stack *stack,
                              struct sheet *sheet)
{
    struct line line = {0};
    line_add(&line, 0, STYLE_STRONG, " %s",
             phrase_cut(summary->threads.items[stack->thread].name, NAME_WIDTH, ALIGN_LEFT).text);
    line_add(&line, 0, STYLE_FAINT, " %u", stack->tid);
    if (summary_stack_stalled(stack))
        line_add(&line, 0, STYLE_ALARM, "   stalled for %s", phrase_ns(stack_stall_ns(stack)).text);
    if (!stack->scopes.count)
        line_add(&line, 0, STYLE_FAINT, "   in no scope");
    if (stack->depth > stack->scopes.count)
        line_add(&line, 1, STYLE_FAINT, "   %zu of %u scopes", stack->scopes.count, stack->depth);
    if (stack->frame_work_ns)
        line_add(&line, 2, STYLE_FAINT, "   %s of work in this frame",
                 phrase_ns(stack->frame_work_ns).text);
    line_paint(&line, sheet);
}

static void paint_stack(const struct summary *summary, const struct summary_stack *stack,
                        struct sheet *sheet)
{
    paint_stack_title(summary, stack, sheet);
    ARRAY_FOR_EACH (scope, &stack->scopes) {
        const struct summary_path *path = &summary->paths.items[scope->path];
        enum style style = scope->idle ? STYLE_FAINT : STYLE_PLAIN;
        struct line line = {0};
        line_add(&line, 0, style, " %*s  ", AGE_WIDTH + 1, phrase_ns(scope->age_ns).text);
        line_add(&line, 0, style, "%s%s", phrase_path(summary, scope->path, sheet->width - 20).text,
                 scope->idle ? " (idle)" : "");
        if (path->file)
            line_add(&line, 1, STYLE_FAINT, "  %s:%u", basename(path->file), path->line);
        line_paint(&line, sheet);
    }
}

static void paint(struct ui *ui, struct sheet *sheet)
{
    const struct scene *scene = &ui->scene;
    const struct summary *summary = scene->sight.summary;
    uint32_t chosen = scene->figures.request.thread;
    for (int stalled = 1; stalled >= 0; stalled--)
        ARRAY_FOR_EACH (stack, &summary->stacks)
            if (summary_stack_stalled(stack) == stalled &&
                (chosen == NO_INDEX || chosen == stack->thread))
                paint_stack(summary, stack, sheet);
    if (!sheet->line) {
        sheet->x = 1;
        sheet_wrap(sheet, STYLE_FAINT, "No thread has a scope open.");
    }
}

const struct page threads_page = {
    .title = "open scopes",
    .hints = "↑↓ scroll  Esc back  Tab process  t thread  Space pause  [] step  1-6 views",
    .paint = paint,
};
