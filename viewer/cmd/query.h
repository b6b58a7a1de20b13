/* What the commands that read the database share: the options that pick runs. */
#pragma once

#include "viewer/cmd/options.h"
#include "viewer/store/past_runs.h"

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

/* Says that the options pick no run. Returns STATUS_ERROR. */
enum status query_no_match(const struct query *query);

/* Whether to show children as if they were runs: only where nothing else was picked. */
bool query_wants_children(const struct query *query);
