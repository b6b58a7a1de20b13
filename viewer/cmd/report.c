/* profview report: reads the sources for a while, then prints each process's latest figures. */
#include "viewer/cmd/command.h"

#include "viewer/cmd/batch.h"
#include "viewer/cmd/options.h"
#include "viewer/export/report.h"

#include <inttypes.h>

enum {
    OPTION_FORMAT,
    OPTION_SORT,
    OPTION_FLAT,
    OPTION_SPEEDUP,
    OPTION_FOR,
    OPTION_PART,
};

enum {
    DEFAULT_SECONDS = 2
};

static const struct command_option options[] = {
    [OPTION_FORMAT] =
        {"format", "text|json|csv|html|folded|trace",
         "a table (the default), every figure, a page to send, stacks for a flame graph, or slow "
         "frames for Perfetto"},
    [OPTION_SORT] = {"sort", "COLUMN",
                     "order siblings by name, share (the default), total, self, half-cut or any "
                     "other column"},
    [OPTION_FLAT] = {"flat", NULL,
                     "one sorted list, with one row for a scope that has several parents"},
    [OPTION_SPEEDUP] = {"speedup", "S", "half-cut FPS if a row were S times as fast (default: 2)"},
    [OPTION_FOR] = {"for", "SECONDS", "how long to listen to live sources (default: 2)"},
    PART_OPTIONS(OPTION_PART),
    {0},
};

/* Where we looked, for the message when nothing was there. */
struct sources_read {
    struct text labels; /* of the sources that did not fail, which have had their own message */
    bool live;
    const struct fleet *fleet;
    struct text unseen; /* programs that are out of sight */
    bool has_looked;
};

static bool note_sources(void *context, const struct sources *sources)
{
    struct sources_read *read = context;
    text_truncate(&read->labels, 0);
    read->live = false;
    for (size_t i = 0; i < sources_count(sources); i++) {
        struct source_status status = sources_status(sources, i);
        if (status.link == LINK_FAILED || status.link == LINK_LOST)
            continue;
        text_addf(&read->labels, "%s%s", text_length(&read->labels) ? ", " : "", status.label);
        read->live |= status.live;
    }
    if (!read->fleet->processes.count && !read->has_looked) {
        read->has_looked = true;
        sources_write_unseen(sources, &read->unseen);
    }
    return true;
}

/* Finding no running program is not an error, but finding none in a named file is. */
static enum status say_nothing_found(const struct source_options *sources,
                                     const struct sources_read *read)
{
    struct text wanted = {0};
    if (sources->name)
        text_addf(&wanted, " named '%s'", sources->name);
    if (sources->pid)
        text_addf(&wanted, " with pid %" PRIu32, sources->pid);
    command_error("no profiled program%s found in %s", text_string(&wanted),
                  text_string(&read->labels));
    fputs(text_string(&read->unseen), stderr);
    text_free(&wanted);
    return read->live ? STATUS_OK : STATUS_ERROR;
}

static enum status report(const struct source_options *sources, struct report_request request,
                          struct part part, double seconds, bool seconds_given)
{
    struct fleet fleet = {0};
    struct sources_read read = {.fleet = &fleet};
    struct batch batch = {.seconds = seconds,
                          .seconds_given = seconds_given,
                          .tick = note_sources,
                          .context = &read,
                          .fleet = &fleet,
                          .part = &part};
    enum status status = batch_run(sources, &batch);
    report_print(&fleet, request, monotonic_ns(), stdout);

    if (!fleet.processes.count && part.left_out)
        status = options_empty_part_error(&part, text_string(&read.labels));
    else if (!fleet.processes.count && text_length(&read.labels) &&
             say_nothing_found(sources, &read) != STATUS_OK)
        status = STATUS_ERROR;
    if (fleet.refused || fleet.dropped)
        status = command_error("only %d processes fit a report: pick some with --name or --pid",
                               FLEET_MAX_PROCESSES);
    text_free(&read.labels);
    text_free(&read.unseen);
    part_clear(&part);
    fleet_free(&fleet);
    return status;
}

enum status report_plain(const struct source_options *sources)
{
    return report(sources, REPORT_DEFAULT, WHOLE_RUNS, DEFAULT_SECONDS, false);
}

static bool take_sort(const char *given, enum column_id *sort)
{
    if (!given || (*sort = column_find(given)) != COLUMN_END)
        return true;
    struct text words = {0};
    for (enum column_id column = 0; column < COLUMN_END; column++)
        text_addf(&words, "%s%s", column ? ", " : "", columns[column].word);
    command_error("--sort takes one of %s, not '%s'", text_string(&words), given);
    text_free(&words);
    return false;
}

static enum status run(const struct invocation *invocation)
{
    const char **values = invocation->values;
    struct report_request request = REPORT_DEFAULT;
    double seconds = DEFAULT_SECONDS;
    struct part part;
    if (values[OPTION_FORMAT])
        request.format = report_format_find(values[OPTION_FORMAT]);
    if (!take_sort(values[OPTION_SORT], &request.sort) ||
        !command_number(invocation, OPTION_SPEEDUP, 1, 1e9, &request.speedup) ||
        !command_number(invocation, OPTION_FOR, 0.001, 1e9, &seconds) ||
        !options_read_part(invocation, OPTION_PART, &part))
        return STATUS_ERROR;
    if (values[OPTION_FLAT]) {
        request.tree = TREE_FLAT;
        request.sort = request.sort == COLUMN_SHARE ? COLUMN_ROOT_SHARE : request.sort;
    }
    return report(&invocation->sources, request, part, seconds, values[OPTION_FOR]);
}

const struct command report_command = {
    .name = "report",
    .operands = "[SOURCE...]",
    .purpose = "print the figures as text, JSON, CSV, HTML, stacks or a trace",
    .takes_sources = true,
    .options = options,
    .run = run,
};
