/* Slow frames and situations as plain text: when time was lost, and in which scopes. */
#include "protocol/report/findings.h"

#include "protocol/report/stall.h"

#include <inttypes.h>
#include <math.h>

/* The JSON report has them all. */
enum {
    SHOWN_SLOW_FRAMES = 5, /* of the worst, and of the latest */
    SHOWN_BLAMES = 3,
    SHOWN_FUNCTIONS = 5,
    SHOWN_GAUGES = 6,
};

static void write_tag(const struct summary_tag *tag, struct text *out)
{
    text_add_printable(out, tag->key);
    text_add(out, "=");
    text_add_printable(out, tag->value);
}

/* Writes nothing for requests, or in a program with only one loop of frames. */
static void write_loop_name(const struct summary *summary, uint32_t thread, struct text *out)
{
    size_t loops = 0;
    ARRAY_FOR_EACH (other, &summary->threads)
        loops += other->frames[SPAN_RUN].work.count && !other->requests;
    if (loops > 1 && !loop_is_requests(summary, thread)) {
        text_add(out, " on ");
        text_add_printable(out, summary->threads.items[thread].name);
    }
}

static double excess_of(const struct summary_blame *blame)
{
    return (double)blame->self_ns - (double)blame->usual_ns;
}

static size_t blames_shown(const summary_blames *blames)
{
    size_t count = blames->count > 0;
    while (count < blames->count && count < SHOWN_BLAMES &&
           excess_of(&blames->items[count]) >= excess_of(blames->items) / 50)
        count++;
    return count;
}

static void write_blame(const struct summary *summary, const struct summary_slow_frame *frame,
                        const struct summary_blame *blame, struct text *out)
{
    bool elsewhere = blame_is_elsewhere(blame);
    text_add(out, blame->role == ROLE_MEANWHILE ? "    meanwhile " : "    ");
    text_add(out, frame->reason == REASON_NO_CORE && !elsewhere ? "in " : "");
    findings_write_path(summary, blame->path, out);
    if (*blame_remark(blame)) {
        text_addf(out, " (%s)", blame_remark(blame));
    } else if (elsewhere) {
        text_add(out, " on ");
        text_add_printable(out, summary->threads.items[blame->thread].name);
    }
    findings_write_ns("  ", blame->self_ns, out);
    findings_write_ns(" (usually ", blame->usual_ns, out);
    struct blame_counts counts = blame_counts(blame);
    if (counts.calls > 0) {
        text_add(out, "), ");
        decimal_write(counts.calls, 0, counts.calls == 1 ? " call" : " calls", out);
        text_add(out, " (usually ");
        if (counts.usual_calls < 10)
            significant_write(counts.usual_calls, 2, out);
        else
            decimal_write(counts.usual_calls, 0, "", out);
    }
    text_add(out, ")\n");
}

static void write_detail(const struct summary_detail *detail, struct text *out)
{
    ARRAY_FOR_EACH (note, &detail->notes) {
        text_add(out, "    note: ");
        text_add_printable(out, *note);
        text_add(out, "\n");
    }
    for (size_t i = 0; i < detail->gauges.count && i < SHOWN_GAUGES; i++) {
        text_add(out, i ? ", " : "    gauges: ");
        text_add_printable(out, detail->gauges.items[i].name);
        findings_write_gauge(" ", detail->gauges.items[i].value, out);
    }
    if (detail->gauges.count > SHOWN_GAUGES)
        text_addf(out, " and %zu more", detail->gauges.count - SHOWN_GAUGES);
    text_add(out, detail->gauges.count ? "\n" : "");
}

void findings_write_slow_frame(const struct summary *summary, const struct text_report *report,
                               const struct summary_slow_frame *frame, struct text *out)
{
    text_add(out, "  ");
    findings_write_time(summary, report, frame->uptime_ns, out);
    findings_write_ns(" (up ", frame->uptime_ns, out);
    text_add(out, ")");
    write_loop_name(summary, frame->thread, out);
    if (loop_is_requests(summary, frame->thread)) {
        text_add(out, ", ");
        findings_write_path(summary, frame->request, out);
    }
    findings_write_ns(": ", slow_frame_ns(frame), out);
    text_add(out, frame->usual_length_ns ? " long" : " of work");
    findings_write_ns(" (usually ", slow_frame_usual_ns(frame), out);
    text_add(out, "), ");
    text_add(out, slow_frame_why(frame));
    ARRAY_FOR_EACH (tag, &frame->tags) {
        text_add(out, ", ");
        write_tag(&summary->tags.items[*tag], out);
    }
    text_add(out, frame->only_worst && summary->slow_frame_count
                      ? "; not slow, but its loop's worst\n"
                      : "\n");
    text_add(out, slow_frame_is_spread(frame) ? "    spread over many scopes, such as\n" : "");
    for (size_t i = 0; slow_frame_cause(frame) && i < blames_shown(&frame->scopes); i++)
        write_blame(summary, frame, &frame->scopes.items[i], out);
    if (frame->detail.functions.count && frame->reason != REASON_STOPPED) {
        text_add(out, "    mostly in ");
        slow_frame_functions_write(frame, SHOWN_FUNCTIONS, out);
        text_add(out, "\n");
    }
    write_detail(&frame->detail, out);
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct summary_slow_frame *a = *(const struct summary_slow_frame *const *)left;
    const struct summary_slow_frame *b = *(const struct summary_slow_frame *const *)right;
    if (slow_frame_ns(a) != slow_frame_ns(b))
        return slow_frame_ns(a) < slow_frame_ns(b) ? 1 : -1;
    return (a > b) - (a < b);
}

const char *findings_slow_kinds(const struct summary *summary)
{
    bool requests = false, frames = false;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (!slow_frame_repeats_request(summary, frame))
            *(loop_is_requests(summary, frame->thread) ? &requests : &frames) = true;
    return !requests ? "frames" : frames ? "frames and requests" : "requests";
}

bool findings_sort_slow_frames(const struct summary *summary, slow_frame_list *worst)
{
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (!slow_frame_repeats_request(summary, frame) && !array_add(worst, frame))
            return false;
    array_sort(worst, compare_worst_first);
    return true;
}

void findings_write_slow_frames(const struct summary *summary, const struct text_report *report,
                                struct text *out)
{
    const struct summary_slow_frame *frames = summary->slow_frames.items;
    size_t count = summary->slow_frames.count;
    slow_frame_list worst = {0};
    out->failed |= !findings_sort_slow_frames(summary, &worst);
    if (!worst.count || !frames) {
        array_free(&worst);
        return;
    }

    const char *kinds = findings_slow_kinds(summary);
    if (summary->slow_frame_count)
        text_addf(out, "\nSlow %s, the worst first (%" PRIu64 " in all)\n", kinds,
                  summary->slow_frame_count);
    else
        text_addf(out, "\nNo slow %s. The worst:\n", kinds);
    const struct summary_slow_frame *latest = frames; /* of those that are worse */
    size_t shown = 0;
    for (size_t i = 0; i < worst.count; i++) {
        const struct summary_slow_frame *next = worst.items[i];
        /* With none worse since, it is the worst of the last minute, say, or of the last hour. */
        bool worst_since = next > latest;
        latest = worst_since ? next : latest;
        if (shown >= SHOWN_SLOW_FRAMES && !worst_since && frames + count - next > SHOWN_SLOW_FRAMES)
            continue;
        if (shown++ == SHOWN_SLOW_FRAMES)
            text_addf(out, "\nOther recent slow %s\n", kinds);
        findings_write_slow_frame(summary, report, next, out);
    }
    array_free(&worst);
}

static void write_situation(const struct summary *summary,
                            const struct summary_situation *situation, struct text *out)
{
    struct situation_figures figures = situation_figures(summary, situation);
    const char *noun = loop_noun(summary, situation->thread);
    text_add(out, "  ");
    write_tag(&summary->tags.items[situation->tag], out);
    write_loop_name(summary, situation->thread, out);
    text_addf(out, ": %" PRIu64 " %s%s, mean work ", situation->frames, noun,
              text_plural((double)situation->frames));
    duration_write(figures.mean_ms, out);
    if (!isnan(figures.elsewhere_ms)) {
        text_add(out, " (elsewhere ");
        duration_write(figures.elsewhere_ms, out);
        text_add(out, ")");
    }
    if (!isnan(figures.worst_ms)) {
        text_add(out, ", worst ");
        duration_write(figures.worst_ms, out);
    }
    text_add(out, "\n");
    for (size_t i = 0; i < blames_shown(&situation->scopes); i++) {
        const struct summary_blame *blame = &situation->scopes.items[i];
        text_add(out, "    ");
        findings_write_path(summary, blame->path, out);
        findings_write_ns("  ", blame->self_ns, out);
        text_addf(out, " a %s", noun);
        findings_write_ns(" (elsewhere ", blame->usual_ns, out);
        text_add(out, ")\n");
    }
}

void findings_write_situations(const struct summary *summary, struct text *out)
{
    text_add(out, summary->situations.count ? "\nSituations\n" : "");
    ARRAY_FOR_EACH (situation, &summary->situations)
        write_situation(summary, situation, out);
}
