/* Picks recorded runs by a command's options. */
#include "viewer/cmd/query.h"

#include "viewer/base/datetime.h"

#include <time.h>

bool option_is_json(const struct invocation *invocation, size_t option)
{
    return invocation->values[option] && strcmp(invocation->values[option], "json") == 0;
}

bool query_wants_children(const struct query *query)
{
    ARRAY_FOR_EACH (run, &query->runs)
        if (!(*run)->is_child)
            return false;
    return true;
}

/* Leaves `period` as it is when the option is absent. */
static bool read_period(const struct invocation *invocation, size_t option, struct period *period)
{
    const char *given = invocation->values[option];
    const char *fault = given ? datetime_parse(given, 1000 * (int64_t)time(NULL), period) : NULL;
    if (fault)
        command_error("--%s: '%s' %s", invocation->command->options[option].name, given, fault);
    return !fault;
}

/* --until is the option after --since. */
static bool read_bounds(const struct invocation *invocation, size_t option, int64_t *since_ms,
                        int64_t *until_ms)
{
    struct period since = {INT64_MIN, INT64_MAX}, until = since;
    if (!read_period(invocation, option, &since) || !read_period(invocation, option + 1, &until))
        return false;
    *since_ms = since.start_ms;
    *until_ms = until.end_ms;
    return since.start_ms <= until.end_ms ||
           command_refuse("--since %s is later than --until %s", invocation->values[option],
                          invocation->values[option + 1]);
}

bool options_read_part(const struct invocation *invocation, size_t first, struct part *part)
{
    double seconds = 0;
    *part = WHOLE_RUNS;
    if (!command_number(invocation, first, 0, 1e9, &seconds))
        return false;
    part->skip_ns = (uint64_t)(seconds * 1e9);
    return read_bounds(invocation, first + 1, &part->since_ms, &part->until_ms);
}

static bool read_filter(const struct invocation *invocation, struct run_filter *filter)
{
    const char *const *values = invocation->values;
    *filter = (struct run_filter){values[QUERY_RUN], values[QUERY_NAME], values[QUERY_HOST],
                                  .build = values[QUERY_BUILD]};
    return read_bounds(invocation, QUERY_SINCE, &filter->since_ms, &filter->until_ms);
}

enum status query_run(const struct invocation *invocation,
                      enum status (*answer)(const struct query *query, void *context),
                      void *context)
{
    struct query query = {invocation, .json = option_is_json(invocation, QUERY_FORMAT)};
    if (!read_filter(invocation, &query.filter))
        return STATUS_ERROR;
    query.store = store_open(invocation->values[QUERY_DB], STORE_READ);
    query.runs = past_runs_find(query.store, &query.filter);

    enum status status = STATUS_ERROR;
    if (!store_error(query.store) && query.filter.run && !query.runs.count)
        command_error("%s: no run %s matches; `profview history` lists them",
                      store_path(query.store), query.filter.run);
    else if (!store_error(query.store))
        status = answer(&query, context);
    if (store_error(query.store))
        status = command_error("%s", store_error(query.store));
    past_runs_free(&query.runs);
    store_close(query.store);
    return status;
}
