/* The top of the page: what went wrong, and what to optimise, in sentences. */
#include "viewer/export/html/html.h"

#include "protocol/report/findings.h"
#include "protocol/report/stall.h"
#include "viewer/base/or_die.h"
#include "viewer/model/function_totals.h"
#include "viewer/model/live/row_search.h"
#include "viewer/model/names.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_SPEEDUP 1.01
#define LEAST_SITUATION_RATIO 1.2

enum {
    SHOWN_GAINS = 3
};

static void add_code(struct text *out, const char *name)
{
    text_add(out, "<code>");
    html_add_name(out, name);
    text_add(out, "</code>");
}

static void add_duration(struct text *out, const char *before, double ms)
{
    struct text text = {0};
    duration_write(ms, &text);
    text_add(out, before);
    html_move_text(out, &text);
}

static void write_alarms(const struct report_entry *entry, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    if (summary_stalled(summary)) {
        struct text stacks = {0};
        findings_write_stacks(summary, &entry->text, true, &stacks);
        text_addf(out, "<li class=\"alarm\"><b>%s</b>",
                  summary_deadlocked(summary) ? "A deadlock." : "A thread has stalled.");
        html_move_lines(out, "", &stacks);
        text_add(out, "</li>\n");
    }
    if (entry->text.unheard && !summary_is_child(summary))
        text_add(out, "<li class=\"alarm\"><b>Its summaries stop with no last one.</b> It crashed "
                      "or was killed, or the recording or the link was cut.</li>\n");
}

static const struct summary_slow_frame *find_worst(const struct summary *summary, bool only_own)
{
    const struct summary_slow_frame *worst = NULL;
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (!frame->only_worst && !(only_own && slow_frame_is_disturbed(frame)) &&
            (!worst || slow_frame_ns(frame) > slow_frame_ns(worst)) &&
            !slow_frame_repeats_request(summary, frame))
            worst = frame;
    return worst;
}

static void write_frame(const struct report_entry *entry, const struct summary_slow_frame *frame,
                        const char *link, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    text_add(out, " <a href=\"#");
    html_add_frame_id(out, summary, frame);
    text_addf(out, "\">%s</a>, at ", link);
    findings_write_time(summary, &entry->text, frame->uptime_ns, out);
    add_duration(out, ", took ", (double)slow_frame_ns(frame) / 1e6);
    add_duration(out, " where ", (double)slow_frame_usual_ns(frame) / 1e6);
    text_add(out, " is usual: ");
    struct text text = {0};
    slow_frame_cause_write(summary, frame, &text);
    add_code(out, text_string(&text));
    text_free(&text);
    if (!slow_frame_is_disturbed(frame) && slow_frame_functions_write(frame, 3, &text)) {
        text_add(out, ", mostly in <code>");
        html_move_text(out, &text);
        text_add(out, "</code>");
    }
    text_add(out, ".");
}

static void write_worst_frames(const struct report_entry *entry, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    uint32_t headline = headline_loop(summary);
    if (!summary->slow_frame_count && headline != NO_INDEX)
        text_addf(out, "<li class=\"good\">No %s was slow.</li>\n", loop_noun(summary, headline));
    const struct summary_slow_frame *worst = find_worst(summary, false);
    const struct summary_slow_frame *own = find_worst(summary, true);
    if (!worst)
        return;

    if (summary->slow_frame_count > 1)
        text_addf(out, "<li class=\"warning\"><b>%" PRIu64 " slow %s.</b>",
                  summary->slow_frame_count, findings_slow_kinds(summary));
    else
        text_addf(out, "<li class=\"warning\"><b>One slow %s.</b>",
                  loop_noun(summary, worst->thread));
    write_frame(entry, worst, summary->slow_frame_count > 1 ? "The worst" : "That one", out);
    if (own && own != worst)
        write_frame(entry, own, "The worst that the program caused", out);
    text_add(out, "</li>\n");
}

static void write_hottest_function(const struct figures *flat, const struct row *scope,
                                   struct text *out)
{
    struct function_totals totals = function_totals_in_frames(flat, scope);
    const struct function_total *hottest = totals.list.items;
    const struct row_figures *in = &scope->in[SPAN_RUN];
    double own = in->frame_ms > 0 ? in->frame_self_ms / in->frame_ms : in->self_ms / in->total_ms;
    double share = hottest ? own * hottest->self_ms / totals.self_ms : 0;
    if (hottest && share >= 0.05 && *hottest->name != '(') { /* a stand-in is no code to change */
        text_addf(out, " About %.0f%% of it is in ", 100 * share);
        add_code(out, hottest->name);
        text_add(out, ".");
    }
    function_totals_free(&totals);
}

static void write_gain(const struct figures *flat, const struct row *row, struct text *out)
{
    const struct row_figures *in = &row->in[SPAN_RUN];
    struct text path = {0};
    add_code(out, row_path_string(flat, row, &path));
    text_free(&path);
    bool has_loop = row->loop != NO_INDEX;
    add_duration(out, " takes <b>", has_loop ? in->frame_ms : in->total_ms);
    text_addf(out, "</b> %s %s", has_loop ? "a" : "in",
              has_loop ? loop_noun(flat->summary, row->loop) : "all");
    if (flat->request.speedup == HALF_CUT)
        text_add(out, ". Twice as fast, it would ");
    else
        text_addf(out, ". At %g times its speed, it would ", flat->request.speedup);
    if (table_column_shown(flat, COLUMN_HALF_CUT) == COLUMN_HALF_CUT) {
        text_add(out, "raise the uncapped rate from ");
        unit_write(UNIT_FPS, loop_figures(flat->summary, row->loop, SPAN_RUN).uncapped_fps, out);
        text_add(out, " to <b>");
        column_write(COLUMN_HALF_CUT, in, out);
        text_add(out, " fps</b>.");
    } else {
        text_add(out, "speed all the work up by <b>");
        column_write(COLUMN_SPEEDUP, in, out);
        text_add(out, "</b>.");
    }
}

/* Its time is that of a few slow frames, and no cost of a usual one. */
static bool is_only_in_slow_frames(const struct figures *flat, const struct row *row)
{
    const struct row_figures *in = &row->in[SPAN_RUN];
    struct loop_figures loop = loop_figures(flat->summary, row->loop, SPAN_RUN);
    double rare_call_ms = in->count < loop.frames / 100   ? in->avg_ms
                          : in->max_ms > in->total_ms / 2 ? in->max_ms
                                                          : 0;
    return rare_call_ms > fmax(2 * loop.p50_ms, 1) && loop.frames > 2;
}

/* A scope that mostly calls others or waits for them gains most, but is not where the code is to be
 * changed. */
static void write_gains(const struct figures *tree, struct text *out)
{
    struct figures flat = {0};
    struct figures_request request = {TREE_FLAT, NO_INDEX, tree->request.speedup, true};
    row_order order = {0};
    or_die(figures_compute(&flat, tree->summary, request) &&
           column_sort_rows(&flat, COLUMN_HALF_CUT, &order));
    for (size_t i = 0, shown = 0; i < order.count && shown < SHOWN_GAINS; i++) {
        const struct row *row = &flat.rows.items[order.items[i]];
        const struct row_figures *in = &row->in[SPAN_RUN];
        if (row_is_estimate(row) || row->idle || !row->in_headline || row_is_wait(&flat, row) ||
            !(in->speedup_best >= LEAST_SPEEDUP) || in->self_ms < in->total_ms / 3 ||
            is_only_in_slow_frames(&flat, row))
            continue;
        text_add(out, shown++ ? "<li>" : "<li><b>Most to gain:</b> ");
        write_gain(&flat, row, out);
        write_hottest_function(&flat, row, out);
        text_add(out, "</li>\n");
    }
    array_free(&order);
    figures_free(&flat);
}

static void write_worst_situation(const struct summary *summary, struct text *out)
{
    const struct summary_situation *worst = NULL;
    double worst_ratio = LEAST_SITUATION_RATIO;
    ARRAY_FOR_EACH (situation, &summary->situations) {
        struct situation_figures figures = situation_figures(summary, situation);
        if (figures.mean_ms / figures.elsewhere_ms >= worst_ratio) {
            worst = situation;
            worst_ratio = figures.mean_ms / figures.elsewhere_ms;
        }
    }
    if (!worst)
        return;
    text_add(out, "<li>With ");
    add_code(out, summary->tags.items[worst->tag].key);
    text_add(out, " = ");
    add_code(out, summary->tags.items[worst->tag].value);
    text_addf(out, ", a %s", loop_noun(summary, worst->thread));
    add_duration(out, " holds <b>", situation_figures(summary, worst).mean_ms);
    add_duration(out, "</b> of work, against ", situation_figures(summary, worst).elsewhere_ms);
    text_add(out, " elsewhere.</li>\n");
}

void html_write_findings(const struct report_entry *entry, struct text *out)
{
    text_add(out, "<h2>Findings</h2>\n<ul class=\"findings\">\n");
    size_t empty = text_length(out);
    write_alarms(entry, out);
    const struct summary_slow_frame *worst = find_worst(entry->figures.summary, true);
    bool has_incident = worst && slow_frame_is_very_slow(worst);
    if (has_incident)
        write_worst_frames(entry, out);
    write_gains(&entry->figures, out);
    if (!has_incident)
        write_worst_frames(entry, out);
    write_worst_situation(entry->figures.summary, out);
    text_add(out, text_length(out) == empty ? "<li>Nothing stands out.</li></ul>\n" : "</ul>\n");
}
