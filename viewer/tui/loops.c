/* How the loops go, in a line. */
#include "protocol/report/slowdown.h"
#include "viewer/model/live/worst_frame.h"
#include "viewer/tui/page.h"

#include <math.h>

enum {
    NAME_WIDTH = 14,
    PATH_WIDTH = 24,
    RANK_OF_SECOND = 3,
    RANK_OF_OTHERS = 7,
};

double loop_rate(const struct summary *summary, uint32_t thread, const struct loop_figures *loop)
{
    bool several = thread != NO_INDEX && summary->threads.items[thread].members > 1;
    return several ? loop->per_second : loop->fps;
}

static struct label rate_label(const struct summary *summary, uint32_t thread,
                               const struct loop_figures *loop)
{
    return label_format("%s %s", label_unit(UNIT_FPS, loop_rate(summary, thread, loop)).text,
                        loop_rate_unit(summary, thread));
}

/* A group whose members' names differ has a star in its own. */
static bool shares_name(const struct summary *summary, const struct summary_member *member)
{
    size_t length = strlen(member->name);
    ARRAY_FOR_EACH (group, &summary->threads)
        if (group->members > 1 && strncmp(group->name, member->name, length) == 0 &&
            (!group->name[length] || strncmp(group->name + length, " (", 2) == 0))
            return true;
    return false;
}

struct label member_label(const struct summary *summary, const struct summary_member *member)
{
    if (!member->name)
        return (struct label){""};
    return label_format("%s%s %s", label_cut(member->name, NAME_WIDTH, ALIGN_PATH).text,
                        shares_name(summary, member) ? label_format("[%u]", member->tid).text : "",
                        label_ns(member->work_ns).text);
}

static void describe_latency(const struct loop_figures *loop, enum style style, struct line *line)
{
    line_add(line, 1, style, "   latency %s", label_duration(loop->frame_ms).text);
    /* The rows hold only the work, so say how little of the latency they explain. */
    bool mostly_waits = loop->frame_ms > 2 * loop->work_ms;
    if (mostly_waits)
        line_add(line, 1, style, ", %s of it work", label_duration(loop->work_ms).text);
    line_add(line, 6, style, "   p50 %s",
             label_percentile(loop->frame_p50_ms, loop->frame_max_ms).text);
    line_add(line, 3, style, "   p99 %s",
             label_percentile(loop->frame_p99_ms, loop->frame_max_ms).text);
    line_add(line, 4, style, "   p99.9 %s",
             label_percentile(loop->frame_p999_ms, loop->frame_max_ms).text);
    line_add(line, 2, style, "   worst %s", label_duration(loop->frame_max_ms).text);
    if (loop->capped && !mostly_waits)
        line_add(line, 6, style, "   work %s", label_duration(loop->work_ms).text);
}

static void describe_work(const struct view_state *view, const struct loop_figures *loop,
                          enum style style, struct line *line)
{
    const struct summary *summary = view->figures->summary;
    uint32_t thread = view_state_loop(view);
    bool pool = loop_is_pool(summary, thread);
    const struct summary_thread *group = &summary->threads.items[thread];
    if (group->members > 1 && !view->merged)
        line_add(line, pool ? 1 : 5, style, " on %s%u %ss%s",
                 loop_has_shrunk(summary, group) ? "up to " : "", group->members,
                 loop_member_noun(group), pool ? "" : " in turn");
    if (pool)
        line_add(line, 6, style, " at %s fps", label_unit(UNIT_FPS, loop->fps).text);
    if (loop->capped && loop->work_ms > 0)
        line_add(line, pool ? 6 : 0, style, ", %s uncapped",
                 label_unit(UNIT_FPS, loop->uncapped_fps).text);
    line_add(line, 1, style, "   work %s", label_duration(loop->work_ms).text);
    if (loop->capped)
        line_add(line, pool ? 6 : 5, style, " of %s", label_duration(loop->frame_ms).text);
    line_add(line, pool ? 6 : 4, style, "   p99 %s",
             label_percentile(loop->p99_ms, loop->worst_ms).text);
    line_add(line, 2, style, "   worst %s", label_duration(loop->worst_ms).text);

    /* Only in a paced loop does length say anything that work does not. */
    bool too_long = worst_frame(summary, thread, view->span).by_length;
    if (isnan(loop->frame_max_ms) || !(too_long || group->paced))
        return;
    line_add(line, too_long ? 1 : RANK_OF_OTHERS + 2,
             too_long && !view->stale ? STYLE_WARNING : style, "   longest %s",
             label_duration(loop->frame_max_ms).text);
    line_add(line, too_long ? 6 : RANK_OF_OTHERS + 2, style, " (p99 %s)",
             label_percentile(loop->frame_p99_ms, loop->frame_max_ms).text);
}

static void describe_member(const struct view_state *view, uint32_t thread, int rank,
                            enum style style, struct line *line)
{
    const struct summary_member *member =
        &view->figures->summary->threads.items[thread].worst_member;
    bool sick = view_state_health(view, thread) == LOOP_SLOW_MEMBER;
    if (member->name)
        line_add(line, sick ? 1 : rank, sick ? STYLE_WARNING : style, "   slowest %s",
                 member_label(view->figures->summary, member).text);
}

static bool has_marks(const struct summary *summary)
{
    ARRAY_FOR_EACH (thread, &summary->threads)
        if (thread->marks_frames && !thread->requests)
            return true;
    return false;
}

static void describe_headline(const struct view_state *view, struct line *line)
{
    const struct summary *summary = view->figures->summary;
    uint32_t thread = view_state_loop(view);
    struct loop_figures loop = loop_figures(summary, thread, view->span);
    if ((thread == NO_INDEX || isnan(loop.per_second)) && !view->merged &&
        summary_is_child(summary)) {
        line_add(line, 0, STYLE_FAINT, "forked by %u for one %s", summary->parent_pid,
                 thread == NO_INDEX ? "job" : "request");
        if (loop.frames)
            line_add(line, 1, STYLE_PLAIN, "   latency %s", label_duration(loop.frame_ms).text);
        return;
    }
    if (thread == NO_INDEX && has_marks(summary)) {
        line_add(line, 0, STYLE_FAINT, "no frame has ended");
        line_add(line, 2, STYLE_FAINT, ": that takes two marks on one thread");
        return;
    }
    if (thread == NO_INDEX) {
        line_add(line, 0, STYLE_FAINT, "no frames");
        line_add(line, 2, STYLE_FAINT, ": call prof_frame() to see FPS");
        line_add(line, 3, STYLE_FAINT, ", or PROF_REQUEST for latency");
        return;
    }
    if (!loop.frames) {
        line_add(line, 0, STYLE_FAINT, "no %s ended", loop_noun(summary, thread));
        line_add(line, 2, STYLE_FAINT, " in this time");
        return;
    }
    enum style style = view->stale ? STYLE_FAINT : STYLE_PLAIN;
    line_add(line, 0, view->stale ? STYLE_FAINT : STYLE_STRONG, "%s",
             rate_label(summary, thread, &loop).text);
    bool is_summed = view->span == SPAN_RECENT || summary_is_child(view->process.summary);
    if (view->merged && loop_is_pool(summary, thread))
        line_add(line, 0, style, is_summed ? " in all" : " each");
    if (loop_is_requests(summary, thread))
        describe_latency(&loop, style, line);
    else
        describe_work(view, &loop, style, line);
    describe_member(view, thread, 5, style, line);
}

static void describe_other(const struct view_state *view, uint32_t thread, int rank,
                           struct line *line)
{
    const struct summary *summary = view->figures->summary;
    struct loop_figures loop = loop_figures(summary, thread, view->span);
    enum loop_health health = view_state_health(view, thread);
    rank = health == LOOP_HEALTHY ? rank : 2;
    enum style style = health == LOOP_HEALTHY ? STYLE_FAINT : STYLE_WARNING;
    line_add(line, rank, style, "   ");
    if (!loop_is_requests(summary, thread))
        line_add(line, rank, style, "%s ",
                 label_cut(summary->threads.items[thread].name, NAME_WIDTH, ALIGN_PATH).text);
    line_add(line, rank, style, "%s", rate_label(summary, thread, &loop).text);
    if (health == LOOP_SLOW_MEMBER)
        describe_member(view, thread, rank, style, line);
    else if (health != LOOP_HEALTHY)
        line_add(line, rank, style, " (%s)", loop_health_name(health));
    else if (loop_has_ended(summary, thread))
        line_add(line, rank, style, " (ended)");
    else if (loop.capped && loop.work_ms > 0 && !loop_is_pool(summary, thread))
        line_add(line, RANK_OF_OTHERS + 1, style, ", %s uncapped",
                 label_unit(UNIT_FPS, loop.uncapped_fps).text);
}

void loops_describe(const struct view_state *view, struct line *line)
{
    const struct summary *summary = view->figures->summary;
    uint32_t headline = view_state_loop(view);
    describe_headline(view, line);
    /* That a game has a second loop says more than its p99 does. */
    bool has_room = !loop_is_pool(summary, headline);
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (i == headline || !summary->threads.items[i].frames[view->span].work.count)
            continue;
        bool second = has_room && !loop_has_ended(summary, i);
        describe_other(view, i, second ? RANK_OF_SECOND : RANK_OF_OTHERS, line);
        has_room &= !second;
    }
}

void process_describe_sickness(const struct process_view *process, struct line *line)
{
    const struct summary *summary = process->summary;
    if (process->replicas_ns > 0) {
        line_add(line, 0, STYLE_WARNING, "slow worker: %s works for %s",
                 label_path(summary, process->main_request.path, PATH_WIDTH).text,
                 label_ns((uint64_t)process->main_request.mean_ns).text);
        line_add(line, 1, STYLE_PLAIN, ", its replicas for %s",
                 label_ns((uint64_t)process->replicas_ns).text);
        return;
    }
    uint32_t thread = process->worst_loop[SPAN_RECENT];
    const struct summary_thread *loop = &summary->threads.items[thread];
    if (loop_health(summary, thread) == LOOP_SLOW_MEMBER) {
        line_add(line, 0, STYLE_WARNING, "slow %s: %s a %s", loop_member_noun(loop),
                 member_label(summary, &loop->worst_member).text, loop_noun(summary, thread));
        if (loop->worst_member.others_ns)
            line_add(line, 1, STYLE_PLAIN, ", where others take %s",
                     label_ns(loop->worst_member.others_ns).text);
        if (!loop->fibers && !shares_name(summary, &loop->worst_member))
            line_add(line, 2, STYLE_FAINT, "  tid %u", loop->worst_member.tid);
        return;
    }
    line_add(line, 0, STYLE_WARNING, "slowed: %s", LABEL_OF(slowdown_write, summary, thread).text);
    line_add(line, 1, STYLE_PLAIN, "%s", LABEL_OF(slowdown_write_usual, summary, thread).text);
}
