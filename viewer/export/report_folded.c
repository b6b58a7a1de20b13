/* The report as folded stacks, which flame-graph tools read: a line for each chain of calls, as
 * "program;thread;scope;function MICROSECONDS", with the innermost one's self time. */
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"
#include "viewer/export/report.h"

#include <math.h>

/* The format has no escapes. A semicolon would split the frame, and a last word that is a number
 * would be read as a count, which turns the graph into a comparison of two. */
static void add_frame(struct text *line, const char *name)
{
    size_t start = text_length(line);
    text_add_printable(line, *name ? name : "(unnamed)");
    or_die(!line->failed);
    char *frame = line->bytes.items + start;
    for (char *semicolon = frame; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    for (char *space;
         (space = strrchr(frame, ' ')) && !space[1 + strspn(space + 1, "0123456789.")];)
        *space = '_';
}

/* A scope shows its whole path unless its caller is also its parent. */
static void add_scope(struct text *line, const struct summary *summary,
                      const struct summary_context *context)
{
    const struct summary_path *path = &summary->paths.items[context->path];
    struct text name = {0};
    if (path->parent == NO_INDEX || (context->caller != NO_INDEX &&
                                     path->parent == summary->contexts.items[context->caller].path))
        text_add(&name, path->name);
    else
        summary_path_write(summary, context->path, &name);
    if (context->idle)
        text_add(&name, " (idle)");
    or_die(!name.failed);
    add_frame(line, text_string(&name));
    text_free(&name);
}

/* `context` may be NO_INDEX, for what a thread did in no scope. */
static void add_stack(struct text *line, const struct summary *summary, uint32_t thread,
                      uint32_t context)
{
    const struct summary_context *contexts = summary->contexts.items;
    ARRAY(uint32_t) chain = {0};
    for (uint32_t at = context; at != NO_INDEX; at = contexts[at].caller)
        *or_die(array_push(&chain)) = at;

    add_frame(line, summary->name);
    text_add(line, ";");
    add_frame(line, summary->threads.items[thread].name);
    while (chain.count) {
        text_add(line, ";");
        add_scope(line, summary, &contexts[chain.items[--chain.count]]);
    }
    array_free(&chain);
}

static void add_functions(struct text *line, const struct summary *summary, uint32_t sample)
{
    const struct summary_sample *samples = summary->samples.items;
    ARRAY(uint32_t) chain = {0};
    for (uint32_t at = sample + 1; at; at = samples[at - 1].caller)
        *or_die(array_push(&chain)) = samples[at - 1].function;
    while (chain.count) {
        text_add(line, ";");
        add_frame(line, summary->functions.items[chain.items[--chain.count]]);
    }
    array_free(&chain);
}

static void print_line(const struct summary *summary, uint32_t thread, uint32_t context,
                       uint32_t sample, double self_ns, FILE *out)
{
    if (round(self_ns / 1000) == 0)
        return;
    struct text line = {0};
    add_stack(&line, summary, thread, context);
    if (sample != NO_INDEX)
        add_functions(&line, summary, sample);
    text_addf(&line, " %.0f\n", round(self_ns / 1000));
    console_print(&line, out);
}

/* The figures leave out the functions of a scope that has too few samples. */
static bool is_unfolded(const struct figures *figures, const struct summary_sample *sample)
{
    if (!sample->context)
        return true;
    const struct row *rows = figures->rows.items;
    uint32_t child = rows[figures->row_of_context.items[sample->context - 1]].first_child;
    return child != NO_INDEX && row_is_estimate(&rows[child]);
}

/* A context's samples share out its self time, so a scope is as wide with them as without. */
static void print_stacks(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    const struct summary_context *contexts = summary->contexts.items;
    double *sampled_ns = or_die(calloc(summary->contexts.count + 1, sizeof *sampled_ns));
    ARRAY_FOR_EACH (sample, &summary->samples)
        if (is_unfolded(&entry->figures, sample))
            sampled_ns[sample->context] += (double)sample->self_ns[SPAN_RUN];
    for (uint32_t i = 0; i < summary->contexts.count; i++)
        if (sampled_ns[i + 1] == 0)
            print_line(summary, contexts[i].thread, i, NO_INDEX, contexts[i].in[SPAN_RUN].self_ns,
                       out);
    for (uint32_t i = 0; i < summary->samples.count; i++) {
        const struct summary_sample *sample = &summary->samples.items[i];
        double ns = is_unfolded(&entry->figures, sample) ? (double)sample->self_ns[SPAN_RUN] : 0;
        if (sample->context && ns > 0)
            ns *= contexts[sample->context - 1].in[SPAN_RUN].self_ns / sampled_ns[sample->context];
        print_line(summary, sample->thread, sample->context - 1, i, ns, out);
    }
    free(sampled_ns);
}

const struct report_format report_folded = {"folded", NULL, print_stacks, "", ""};
