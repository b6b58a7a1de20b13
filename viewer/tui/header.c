/* The top of the screen: who this is, how its frames go, and its latest slow one. */
#include "viewer/tui/page.h"

#include <math.h>
#include <sys/param.h>

const char *state_word(const struct sight *sight)
{
    return sight_is_replayed(sight) ? "recorded" : process_state_name(sight->state);
}

enum style state_style(const struct sight *sight)
{
    static const enum style styles[] = {
        [PROCESS_RUNNING] = STYLE_GOOD,   [PROCESS_STALLED] = STYLE_ALARM,
        [PROCESS_SILENT] = STYLE_WARNING, [PROCESS_EXITED] = STYLE_FAINT,
        [PROCESS_GONE] = STYLE_ALARM,
    };
    return sight_is_replayed(sight) ? STYLE_PLAIN : styles[sight->state];
}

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

static const char *view_name(const struct ui *ui)
{
    if (ui_page(ui)->title)
        return ui_page(ui)->title;
    return ui->flat ? "flat" : ui->scene.tree == TREE_CALLS ? "calls" : "paths";
}

static void describe_process(const struct sight *sight, int width, struct line *line)
{
    const struct summary *summary = sight->summary;
    line_add(line, 0, STYLE_STRONG, "%s", phrase_cut(summary->name, width / 4, ALIGN_LEFT).text);
    line_add(line, 0, STYLE_PLAIN, " %u", summary->pid);
    line_add(line, 4, STYLE_PLAIN, " on %s", phrase_cut(summary->host, width / 5, ALIGN_LEFT).text);
    if (*summary->build)
        line_add(line, 7, STYLE_FAINT, "   build %s",
                 phrase_cut(summary->build, width / 6, ALIGN_LEFT).text);
    line_add(line, 5, STYLE_PLAIN, "   up %s", phrase_ns(summary->uptime_ns).text);
    line_add(line, 0, state_style(sight), "   %s", state_word(sight));
    if (!sight_is_live(sight) && sight->unheard_ms >= 1000)
        line_add(line, 3, state_style(sight), " (%s)", phrase_ago(sight->unheard_ms).text);
    if (sight->recorded && !sight_is_replayed(sight))
        line_add(line, 6, STYLE_FAINT, ", recorded");
}

static void paint_identity(const struct ui *ui, struct sheet *sheet)
{
    const struct scene *scene = &ui->scene;
    struct line line = {0};
    if (scene->merged) {
        line_add(&line, 0, STYLE_STRONG, "%s ×%zu merged   ",
                 phrase_cut(scene->sight.summary->name, sheet->width / 4, ALIGN_LEFT).text,
                 scene->peer_count);
        processes_count(scene, true, &line);
    } else {
        describe_process(&scene->sight, sheet->width, &line);
    }
    line.rightwards = true;
    if (!scene->merged)
        line_add(&line, 2, STYLE_PLAIN, "  [%zu/%zu]", scene->position + 1, scene->sights.count);
    line_add(&line, 1, STYLE_KEY, "  %s", view_name(ui));
    line_add(&line, 0, STYLE_PLAIN, "  %s ", span_name(scene->span));
    line_paint(&line, sheet);
}

static void describe_loop(const struct scene *scene, struct line *line)
{
    const struct summary *summary = scene->figures.summary;
    uint32_t thread = scene_loop(scene);
    struct loop_figures loop = loop_figures(summary, thread, scene->span);
    if (!loop.frames) {
        line_add(line, 0, STYLE_FAINT, thread == NO_INDEX ? "no frames" : "no frame ended");
        line_add(line, 2, STYLE_FAINT,
                 thread == NO_INDEX ? ": call prof_frame() to see FPS" : " in this time");
        return;
    }
    enum style style = scene->stale ? STYLE_FAINT : STYLE_PLAIN;
    line_add(line, 0, scene->stale ? STYLE_FAINT : STYLE_STRONG, "%s fps",
             phrase_unit(UNIT_FPS, loop.fps).text);
    if (loop.capped && loop.work_ms > 0)
        line_add(line, 0, style, ", %s uncapped", phrase_unit(UNIT_FPS, loop.uncapped_fps).text);
    line_add(line, 1, style, "   work %s", phrase_duration(loop.work_ms).text);
    if (loop.capped)
        line_add(line, 4, style, " of %s", phrase_duration(loop.frame_ms).text);
    line_add(line, 3, style, "   p99 %s", phrase_duration(loop.p99_ms).text);
    line_add(line, 2, style, "   worst %s", phrase_duration(loop.worst_ms).text);
}

static void paint_frames(const struct scene *scene, struct sheet *sheet)
{
    const struct summary *summary = scene->figures.summary;
    struct line line = {0};
    describe_loop(scene, &line);
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (i == scene_loop(scene) || !summary->threads.items[i].frames[scene->span].work.count)
            continue;
        struct loop_figures loop = loop_figures(summary, i, scene->span);
        line_add(&line, 5, STYLE_FAINT, "   %s %s fps",
                 phrase_cut(summary->threads.items[i].name, 16, ALIGN_LEFT).text,
                 phrase_unit(UNIT_FPS, loop.fps).text);
        if (loop.capped && loop.work_ms > 0)
            line_add(&line, 6, STYLE_FAINT, ", %s uncapped",
                     phrase_unit(UNIT_FPS, loop.uncapped_fps).text);
    }
    line_paint(&line, sheet);
}

static void paint_history(const struct scene *scene, struct sheet *sheet)
{
    struct line line = {0};
    if (scene->merged) {
        line_add(&line, 0, STYLE_FAINT, "Enter compares a scope across them; m shows one again");
    } else if (headline_loop(scene->sight.summary) != NO_INDEX) {
        /* It leaves the slow frame room for a short path, and on a wider screen for a long one. */
        int width = MIN(sheet->width - (sheet->width < 96 ? 62 : 76), 120);
        if (width >= 8)
            line_add(&line, 2, scene->stale ? STYLE_FAINT : STYLE_ACCENT, "%s  ",
                     trend_sparkline(&scene->sight, TREND_WORST_FRAME, width).text);
        slow_frame_headline(&scene->sight, &line);
    }
    line_paint(&line, sheet);
}

static void describe_baseline(const struct ui *ui, struct line *line)
{
    line_add(line, 1, STYLE_PLAIN, "baseline %s", phrase_clock(ui->baseline.time_ms).text);
    struct change work = baseline_work_change(&ui->baseline);
    if (isfinite(work.percent))
        line_add(line, 1, verdict_style(work.verdict), ": work %+.1f%%, %s", work.percent,
                 verdict_name(work.verdict));
    line_add(line, 1, STYLE_PLAIN, "   ");
}

/* The choices that change what the figures mean, the tags in force, and what profiling costs. */
static void paint_context(const struct ui *ui, struct sheet *sheet)
{
    const struct scene *scene = &ui->scene;
    const struct summary *summary = scene->figures.summary;
    struct line line = {0};
    if (scene->thread_key)
        line_add(
            &line, 0, STYLE_KEY, "thread %s   ",
            phrase_cut(summary->threads.items[scene->figures.request.thread].name, 20, ALIGN_LEFT)
                .text);
    if (ui->comparing)
        describe_baseline(ui, &line);
    else if (baseline_applies(&ui->baseline, &scene->sight))
        line_add(&line, 1, STYLE_FAINT, "baseline hidden %s   ",
                 scene->merged ? "while merged" : "for one thread");
    int rank = 4;
    ARRAY_FOR_EACH (tag, &summary->tags)
        if (tag->current)
            line_add(&line, rank++, STYLE_FAINT, "%s=%s  ",
                     phrase_cut(tag->key, 20, ALIGN_LEFT).text,
                     phrase_cut(tag->value, 30, ALIGN_LEFT).text);

    line.rightwards = true;
    size_t troubled = scene_others_in_trouble(scene);
    if (troubled && !scene->merged)
        line_add(&line, 3, STYLE_WARNING, "%s in trouble (p)   ",
                 phrase_count(troubled, "other", "others").text);
    double cost = cost_percent(summary, scene->span);
    if (!scene->merged && !isnan(cost))
        line_add(&line, 2, STYLE_FAINT, "profiler %s CPU ", phrase_cost(cost).text);
    line_paint(&line, sheet);
}

static void paint_title(const struct ui *ui, struct sheet *sheet)
{
    struct line line = {0};
    line_add(&line, 0, STYLE_STRONG, "profview   ");
    processes_count(&ui->scene, false, &line);
    line.rightwards = true;
    line_add(&line, 1, STYLE_KEY, "  %s ", view_name(ui));
    if (ui_page(ui) == &processes_page)
        line_add(&line, 1, STYLE_PLAIN, " %s ", span_name(processes_span(&ui->scene)));
    line_paint(&line, sheet);
}

void header_paint(const struct ui *ui, struct sheet *sheet)
{
    if (ui_page(ui)->stands_alone) {
        paint_title(ui, sheet);
        sheet_next_line(sheet);
        return;
    }
    paint_identity(ui, sheet);
    paint_frames(&ui->scene, sheet);
    paint_history(&ui->scene, sheet);
    paint_context(ui, sheet);
}
