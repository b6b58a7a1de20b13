/* What the commands that read the database share: the options that pick runs. */
#pragma once

#include "viewer/cmd/command.h"
#include "viewer/model/part/part.h"
#include "viewer/store/past_runs.h"

#define DB_OPTION                                                                  \
    {                                                                              \
        "db", "FILE", "the database (default: ~/.local/share/profview/history.db)" \
    }

enum query_option {
    QUERY_DB,
    QUERY_RUN,
    QUERY_NAME,
    QUERY_HOST,
    QUERY_BUILD,
    QUERY_SINCE,
    QUERY_UNTIL,
    QUERY_FORMAT,
    QUERY_OPTION_COUNT,
};

#define QUERY_OPTIONS                                                                      \
    [QUERY_DB] = DB_OPTION, [QUERY_RUN] = {"run", "RUN", "only the run with this number"}, \
    [QUERY_NAME] = {"name", "NAME", "only this program; * and ? match as in the shell"},   \
    [QUERY_HOST] = {"host", "HOST", "only runs on this host"},                             \
    [QUERY_BUILD] = {"build", "BUILD", "only runs of this build"},                         \
    [QUERY_SINCE] = {"since", "TIME",                                                      \
                     "from then on: 2026-03-01, '2026-03-01 14:05', yesterday, 2h"},       \
    [QUERY_UNTIL] = {"until", "TIME", "up to then; a date counts to its end"},             \
    [QUERY_FORMAT] = {"format", "text|json", "how to print it (default: text)"}

/* Three options in a row, from `first` on. */
#define PART_OPTIONS(first)                                                                \
    [first] = {"skip", "SECONDS", "leave out the start of each run, such as its loading"}, \
    {"since", "TIME", "only from then on: 14:05, '2026-03-01 14:05', 10m"},                \
    {                                                                                      \
        "until", "TIME", "only up to then"                                                 \
    }

enum {
    PART_OPTION_COUNT = 3
};

#define NOTHING_IN_PART "%s: no run has two summaries in the time that was asked for"

/* False, having said why, if one is wrong. */
bool options_read_part(const struct invocation *invocation, size_t first, struct part *part);

struct query {
    const struct invocation *invocation;
    struct store *store;
    struct run_filter filter;
    run_group runs;
    bool json;
};

/* Opens the database, finds the runs that the options pick, has `answer` print, and closes it.
 * A failure of the database is reported here. */
enum status query_run(const struct invocation *invocation,
                      enum status (*answer)(const struct query *query, void *context),
                      void *context);

/* Whether to show children as if they were runs: only where nothing else was picked. */
bool query_wants_children(const struct query *query);

/* Whether --format, at this index, asks for JSON. */
bool option_is_json(const struct invocation *invocation, size_t option);
