/* The first lines of the text report. */
#include "protocol/report/heading.h"

#include "protocol/figures.h"
#include "protocol/report/slowdown.h"
#include "protocol/report/stall.h"
#include "protocol/report/unit.h"

#include <math.h>

static void write_time(const char *label, double ms, struct text *out)
{
    text_add(out, label);
    duration_write(ms, out);
}

static void write_percentile(const char *label, double ms, double most_ms, struct text *out)
{
    text_add(out, label);
    percentile_write(ms, most_ms, out);
}

static void write_rate(const char *before, double rate, const char *unit, struct text *out)
{
    text_add(out, before);
    unit_write(UNIT_FPS, rate, out);
    text_add(out, unit);
}

static void write_requests(const struct loop_figures *loop, struct text *out)
{
    decimal_write(loop->frames, 0, " served", out);
    if (!isnan(loop->per_second))
        write_rate(", ", loop->per_second, " a second", out);
    write_time("   work ", loop->work_ms, out);
    write_time(" of ", loop->frame_ms, out);
    write_percentile("\n  latency p50 ", loop->frame_p50_ms, loop->frame_max_ms, out);
    write_percentile("   p99 ", loop->frame_p99_ms, loop->frame_max_ms, out);
    write_percentile("   p99.9 ", loop->frame_p999_ms, loop->frame_max_ms, out);
    write_time("   worst ", loop->frame_max_ms, out);
}

static void write_frames(const struct loop_figures *loop, const struct summary_thread *group,
                         bool is_pool, struct text *out)
{
    decimal_write(loop->frames, 0, loop->frames == 1 ? " frame" : " frames", out);
    write_rate(", ", loop->per_second, is_pool ? " a second" : " fps", out);
    if (group->members > 1)
        text_addf(out, " on %u %ss%s", group->members, loop_member_noun(group),
                  is_pool ? "" : " in turn");
    if (!is_pool && loop->capped && loop->work_ms > 0)
        write_rate(", ", loop->uncapped_fps, " uncapped", out);
    write_time("   work ", loop->work_ms, out);
    write_time(" of ", loop->frame_ms, out);
    write_percentile("   p99 ", loop->p99_ms, loop->worst_ms, out);
    write_time("   worst ", loop->worst_ms, out);
    if (loop->capped && !isnan(loop->frame_max_ms)) {
        write_percentile("\n  with idle time: p99 ", loop->frame_p99_ms, loop->frame_max_ms, out);
        write_time("   worst ", loop->frame_max_ms, out);
    }
}

static void write_loop(const struct summary *summary, uint32_t thread, struct text *out)
{
    const struct summary_thread *group = &summary->threads.items[thread];
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    enum loop_health health = loop_health(summary, thread);
    text_add_printable(out, group->name);
    if (health != LOOP_HEALTHY)
        text_addf(out, " (%s)", loop_health_name(health));
    text_add(out, loop_has_ended(summary, thread) ? " (ended): " : ": ");
    if (group->requests)
        write_requests(&loop, out);
    else
        write_frames(&loop, group, loop_is_pool(summary, thread), out);
    if (health == LOOP_SLOWED) {
        text_add(out, "\n  lately: ");
        slowdown_write(summary, thread, out);
        slowdown_write_usual(summary, thread, out);
    }
    if (group->worst_member.name) {
        text_addf(out, "\n  slowest %s lately: ", loop_member_noun(group));
        text_add_printable(out, group->worst_member.name);
        if (!group->fibers)
            text_addf(out, " %u", group->worst_member.tid);
        bool stalled = summary_member_stalled(summary, thread);
        write_time(stalled ? ", stalled for " : ", ", (double)group->worst_member.work_ns / 1e6,
                   out);
        if (!stalled)
            text_addf(out, " of work a %s", loop_noun(summary, thread));
        if (health == LOOP_SLOW_MEMBER && group->worst_member.others_ns)
            write_time(", where others take ", (double)group->worst_member.others_ns / 1e6, out);
    }
    text_add(out, "\n");
}

void heading_write(const struct summary *summary, const char *state, struct text *out)
{
    text_add_printable(out, summary->name);
    text_addf(out, " %u on ", summary->pid);
    text_add_printable(out, summary->host);
    if (summary_is_child(summary))
        text_addf(out, "   child of %u", summary->parent_pid);
    if (*summary->build) {
        text_add(out, "   build ");
        text_add_printable(out, summary->build);
    }
    if (summary->skipped_ns)
        write_time("   from ", (double)summary->skipped_ns / 1e6, out);
    text_add(out, summary->skipped_ns ? " to " : "   up ");
    duration_write((double)summary->uptime_ns / 1e6, out);
    text_addf(out, "   %s%s%s", state, summary_deadlocked(summary) ? ", deadlocked" : "",
              summary->paused ? ", paused" : "");
    if (summary->cost_ns[SPAN_RUN] && summary->uptime_ns) {
        text_add(out, "   profiling cost ");
        decimal_write(cost_percent(summary, SPAN_RUN), 2, "% of a core", out);
        text_add(out, cost_omissions(summary));
    }
    text_add(out, "\n");

    uint32_t headline = headline_loop(summary);
    if (headline != NO_INDEX)
        write_loop(summary, headline, out);
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (i != headline && summary->threads.items[i].frames[SPAN_RUN].work.count)
            write_loop(summary, i, out);
    if (summary->sampling_fault) {
        text_add(out, "Warning about sampling: ");
        text_add_printable(out, summary->sampling_fault);
        text_add(out, "\n");
    }
    if (summary->losses[LOSS_SWITCHES])
        text_add(out,
                 "Warning: the program switches stacks unannounced, so times may be under the "
                 "wrong\nscopes. Call prof_fiber_enter and prof_fiber_leave at each switch.\n");
}
