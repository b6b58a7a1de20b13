/* The report as folded stacks, which flame-graph tools read: a line for each chain of calls, as
 * "program;thread;outer;inner MICROSECONDS", with the innermost scope's self time. */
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

static void add_stack(struct text *line, const struct summary *summary,
                      const struct summary_context *innermost)
{
    const struct summary_context *contexts = summary->contexts.items;
    ARRAY(uint32_t) chain = {0};
    for (uint32_t at = (uint32_t)(innermost - contexts); at != NO_INDEX; at = contexts[at].caller)
        *or_die(array_push(&chain)) = at;

    add_frame(line, summary->name);
    text_add(line, ";");
    add_frame(line, summary->threads.items[innermost->thread].name);
    while (chain.count) {
        text_add(line, ";");
        add_scope(line, summary, &contexts[chain.items[--chain.count]]);
    }
    array_free(&chain);
}

static void print_stacks(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text line = {0};
    ARRAY_FOR_EACH (context, &summary->contexts) {
        double self_us = round(context->in[SPAN_RUN].self_ns / 1000);
        if (self_us == 0)
            continue;
        add_stack(&line, summary, context);
        text_addf(&line, " %.0f\n", self_us);
        console_print(&line, out);
    }
}

const struct report_format report_folded = {"folded", NULL, print_stacks, "", ""};
