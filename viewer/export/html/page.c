/* The report as one web page. Here are its order and its escaping. */
#include "viewer/export/html/html.h"

#include "protocol/report/findings.h"
#include "protocol/report/heading.h"
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"

#include <inttypes.h>

static void add_escaped(struct text *out, const char *printable)
{
    for (const char *at = printable; *at;) {
        size_t plain = strcspn(at, "&<>\"'");
        text_add_bytes(out, at, plain);
        at += plain;
        if (*at)
            text_addf(out, "&#%d;", *at++);
    }
}

void html_move_text(struct text *out, struct text *printable)
{
    or_die(!printable->failed);
    add_escaped(out, text_string(printable));
    text_free(printable);
}

void html_add_name(struct text *out, const char *name)
{
    struct text printable = {0};
    text_add_printable(&printable, name);
    html_move_text(out, &printable);
}

/* Each line is an element with its own indent, so that it wraps under itself on a phone. */
void html_move_lines(struct text *out, const char *class, struct text *printable)
{
    or_die(!printable->failed);
    if (!text_length(printable)) {
        text_free(printable);
        return;
    }
    text_addf(out, "<div class=\"lines %s\">", class);
    for (char *rest = printable->bytes.items, *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " ");
        if (!line[indent])
            continue;
        text_addf(out, "<p style=\"--d:%zu\">", indent / 2);
        add_escaped(out, line + indent);
        text_add(out, "</p>\n");
    }
    text_add(out, "</div>\n");
    text_free(printable);
}

void html_add_frame_id(struct text *out, const struct summary *summary,
                       const struct summary_slow_frame *frame)
{
    text_addf(out, "slow-%" PRIx64 "-%zu", process_id(summary),
              (size_t)(frame - summary->slow_frames.items));
}

static void write_heading(const struct report_entry *entry, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text text = {0};
    text_add(out, "<h1>");
    html_add_name(out, summary->name);
    text_add(out, " <small>");
    findings_write_time(summary, &entry->text, summary->uptime_ns, &text);
    html_move_text(out, &text);
    text_add(out, "</small></h1>\n");
    heading_write(summary, entry->text.state, &text);
    html_move_lines(out, "heading", &text);
}

static void write_rest(const struct report_entry *entry, struct text *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text text = {0};
    if (!summary_stalled(summary))
        findings_write_stacks(summary, &entry->text, false, &text);
    findings_write_situations(summary, &text);
    findings_write_gauges(summary, &text);
    findings_write_losses(summary, &text);
    text_add(out, text_length(&text) ? "<h2>Also measured</h2>\n" : "");
    html_move_lines(out, "", &text);
}

static void print_process(const struct report_entry *entry, FILE *out)
{
    struct text page = {0};
    text_addf(&page, "<article id=\"run-%" PRIx64 "\">\n", process_id(entry->figures.summary));
    write_heading(entry, &page);
    html_write_findings(entry, &page);
    html_write_tree(entry, &page);
    html_write_flame(entry, &page);
    html_write_slow_frames(entry, &page);
    write_rest(entry, &page);
    text_add(&page, "</article>\n");
    console_print(&page, out);
}

static void write_link(const struct reported_run *run, struct text *out)
{
    const struct summary *summary = run->summary;
    bool alarm = summary_stalled(summary) || (run->unheard && !summary_is_child(summary));
    text_addf(out, "<li class=\"%s\"><a href=\"#run-%" PRIx64 "\">",
              alarm                       ? "alarm"
              : summary->slow_frame_count ? "warning"
                                          : "good",
              process_id(summary));
    html_add_name(out, summary->name);
    text_addf(out, " %" PRIu32 " on ", summary->pid);
    html_add_name(out, summary->host);
    text_addf(out, "</a>: %s", run->state);
    uint32_t loop = headline_loop(summary);
    if (loop != NO_INDEX && !summary_is_child(summary)) {
        text_add(out, ", ");
        unit_write(UNIT_FPS, loop_figures(summary, loop, SPAN_RUN).per_second, out);
        text_addf(out, " %s, %" PRIu64 " slow", loop_rate_unit(summary, loop),
                  summary->slow_frame_count);
    }
    text_add(out, "</li>\n");
}

static void begin(const struct reported_run *runs, size_t count, FILE *out)
{
    fputs(html_head, out);
    if (count < 2)
        return;
    struct text list = {0};
    text_addf(&list, "<h2>%zu processes</h2>\n<ul class=\"findings\">\n", count);
    for (size_t i = 0; i < count; i++)
        write_link(&runs[i], &list);
    text_add(&list, "</ul>\n<hr>\n");
    console_print(&list, out);
}

const struct report_format report_html = {"html", begin, print_process, "<hr>\n", html_foot};
