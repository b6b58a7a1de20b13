/* The top of the screen: who this is, how its frames go, and its latest slow one. */
#include "viewer/tui/page.h"
#include "viewer/tui/slow_frame.h"

#include <math.h>
#include <sys/param.h>

enum {
    NOTABLE_COST_PERCENT = 5
};

enum style verdict_style(enum verdict verdict)
{
    if (verdict == VERDICT_SLOWER || verdict == VERDICT_NEW)
        return STYLE_WARNING;
    return verdict == VERDICT_FASTER || verdict == VERDICT_VANISHED ? STYLE_GOOD : STYLE_FAINT;
}

const char *span_name(enum span span)
{
    return span == SPAN_RUN ? "whole run" : "last 0.5s";
}

struct label shown_span_name(const struct view_state *view, enum span span)
{
    double window_ms = (double)view->process.summary->window_ns / 1e6;
    if (span == SPAN_RUN || view->merged || fabs(window_ms / SUMMARY_PERIOD_MS - 1) < 0.1)
        return label_format("%s", span_name(span));
    return label_format("last %s", label_duration(window_ms).text);
}

static const char *view_name(const struct ui *ui)
{
    if (ui_page(ui)->request_title && view_state_is_of_requests(&ui->view))
        return ui_page(ui)->request_title;
    if (ui_page(ui)->title)
        return ui_page(ui)->title;
    static const char *const names[] = {
        [TREE_PATHS] = "paths", [TREE_CALLS] = "calls", [TREE_FLAT] = "flat"};
    return names[ui->view.tree];
}

static void describe_process(const struct process_view *process, int width, struct line *line)
{
    const struct summary *summary = process->summary;
    line_add(line, 0, STYLE_STRONG, "%s", label_cut(summary->name, width / 4, ALIGN_LEFT).text);
    line_add(line, 0, STYLE_PLAIN, " %u", summary->pid);
    line_add(line, 4, STYLE_PLAIN, " on %s", label_cut(summary->host, width / 5, ALIGN_LEFT).text);
    if (*summary->build)
        line_add(line, 7, STYLE_FAINT, "   build %s",
                 label_cut(summary->build, width / 6, ALIGN_LEFT).text);
    line_add(line, 5, STYLE_PLAIN, "   up %s", label_ns(summary->uptime_ns).text);
    line_add(line, 0, state_style(process), "   %s", state_label(process).text);
    if (!process_view_is_live(process) && process->unheard_ms >= 1000)
        line_add(line, 3, state_style(process), " (%s)", label_ago(process->unheard_ms).text);
    if (process->recorded && (!process_view_is_replayed(process) || process_view_is_sick(process)))
        line_add(line, 6, STYLE_FAINT, ", recorded");
}

static void paint_identity(const struct ui *ui, struct canvas *canvas)
{
    const struct view_state *view = &ui->view;
    struct line line = {0};
    if (view->merged) {
        line_add(&line, 0, STYLE_STRONG, "%s ×%zu merged   ",
                 label_cut(view->process.summary->name, canvas->width / 4, ALIGN_LEFT).text,
                 view->same_name_count);
        states_count(view, true, &line);
    } else {
        describe_process(&view->process, canvas->width, &line);
    }
    sampling_describe(ui, &line);
    line.rightwards = true;
    if (!view->merged)
        line_add(&line, 2, STYLE_PLAIN, "  [%zu/%zu]", view->position + 1, view->processes.count);
    line_add(&line, 1, STYLE_KEY, "  %s", view_name(ui));
    line_add(&line, 0, STYLE_PLAIN, "  %s ", shown_span_name(view, view->span).text);
    line_paint(&line, canvas);
}

static void paint_loops(const struct view_state *view, struct canvas *canvas)
{
    struct line line = {0};
    loops_describe(view, &line);
    line_paint(&line, canvas);
}

/* Stuck requests have not ended, and a slow worker's are usual for it. */
static bool is_sick_without_slow_frames(const struct process_view *process)
{
    return process_view_is_sick(process) && process->health == LOOP_SLOWED &&
           (process->replicas_ns > 0 ||
            loop_slowdown(process->summary, process->worst_loop[SPAN_RECENT]).kind == SLOWED_STUCK);
}

static void paint_slow_frames(const struct view_state *view, struct canvas *canvas)
{
    struct line line = {0};
    const struct process_view *sick = NULL;
    ARRAY_FOR_EACH (process, &view->processes)
        if (!sick && view_state_shows(view, process) && is_sick_without_slow_frames(process))
            sick = process;
    if (sick) {
        if (view->merged)
            line_add(&line, 0, STYLE_PLAIN, "pid %u ", sick->summary->pid);
        process_describe_sickness(sick, &line);
    } else if (view->merged) {
        const struct process_view *most = view_state_most_notable(view, false);
        if (most)
            line_add(&line, 1, STYLE_PLAIN, "pid %u ", most->summary->pid);
        slow_frame_headline(most ? most : &view->process, &line);
        line_add(&line, 6, STYLE_FAINT, "   Enter compares a scope across them; m shows one again");
    } else if (headline_loop(view->process.summary) != NO_INDEX) {
        slow_frame_headline(&view->process, &line);
        /* It leaves the slow frame room for a short path, and on a wider screen for a long one. */
        int width = MIN(canvas->width - (canvas->width < 96 ? 62 : 76), 120);
        line.rightwards = true;
        if (width >= 8)
            line_add(&line, 3, view->stale ? STYLE_FAINT : STYLE_ACCENT, " %s ",
                     trend_sparkline(&view->process, TREND_WORST_FRAME, width).text);
    }
    line_paint(&line, canvas);
}

static void describe_baseline(const struct ui *ui, struct line *line)
{
    line_add(line, 1, STYLE_PLAIN, "baseline %s", label_clock(ui->baseline.time_ms).text);
    struct change work = baseline_work_change(&ui->baseline);
    if (isfinite(work.percent))
        line_add(line, 1, verdict_style(work.verdict), ": work %+.1f%%, %s", work.percent,
                 verdict_name(work.verdict));
    line_add(line, 1, STYLE_PLAIN, "   ");
}

static void describe_tag(const struct ui *ui, const struct summary_tag *tag, int rank,
                         struct line *line)
{
    struct label key = label_cut(tag->key, 20, ALIGN_LEFT);
    if (map_find(&ui->varying_tags, hash_text(0, tag->key)))
        line_add(line, rank, STYLE_FAINT, "%s varies  ", key.text);
    else
        line_add(line, rank, STYLE_FAINT, "%s=%s  ", key.text,
                 label_cut(tag->value, 30, ALIGN_LEFT).text);
}

/* The choices that change what the figures mean, what to optimise, the tags in force, and, where
 * there is room or cause, what profiling costs. */
static void paint_context(const struct ui *ui, struct canvas *canvas)
{
    const struct view_state *view = &ui->view;
    const struct summary *summary = view->figures->summary;
    struct line line = {0};
    if (view->thread_key)
        line_add(
            &line, 0, STYLE_KEY, "thread %s   ",
            label_cut(summary->threads.items[view->figures->request.thread].name, 20, ALIGN_PATH)
                .text);
    if (ui->comparing)
        describe_baseline(ui, &line);
    else if (baseline_applies(&ui->baseline, &view->process))
        line_add(&line, 1, STYLE_FAINT, "baseline hidden %s   ",
                 view->merged ? "while merged" : "for one thread");
    scope_describe_heaviest(ui, canvas->width, 3, &line);
    int rank = 8; /* after every part of the heaviest */
    ARRAY_FOR_EACH (tag, &summary->tags)
        if (tag->current)
            describe_tag(ui, tag, rank++, &line);

    line.rightwards = true;
    size_t troubled = view_state_others_in_trouble(view);
    if (troubled && !view->merged)
        line_add(&line, 2, STYLE_WARNING, "%zu other%s in trouble (key p)   ", troubled,
                 text_plural((double)troubled));
    double cost = cost_percent(summary, view->span);
    if (!view->merged && !isnan(cost))
        line_add(&line, cost >= NOTABLE_COST_PERCENT ? 2 : rank + 2, STYLE_FAINT,
                 "profiler %s CPU%s ", label_cost(cost).text, cost_omissions(summary));
    line_paint(&line, canvas);
}

static void paint_title(const struct ui *ui, struct canvas *canvas)
{
    struct line line = {0};
    line_add(&line, 0, STYLE_STRONG, "profview   ");
    states_count(&ui->view, false, &line);
    line.rightwards = true;
    line_add(&line, 1, STYLE_KEY, "  %s ", view_name(ui));
    if (ui_page(ui) == &processes_page)
        line_add(&line, 1, STYLE_PLAIN, " %s ", span_name(ui_span(ui)));
    line_paint(&line, canvas);
}

void header_paint(const struct ui *ui, struct canvas *canvas)
{
    if (ui_is_global(ui)) {
        paint_title(ui, canvas);
        canvas_next_line(canvas);
        return;
    }
    paint_identity(ui, canvas);
    paint_loops(&ui->view, canvas);
    paint_slow_frames(&ui->view, canvas);
    paint_context(ui, canvas);
}
