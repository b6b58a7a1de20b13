/* Picks recorded runs by a command's options. */
#include "viewer/cmd/query.h"

bool query_wants_children(const struct query *query)
{
    ARRAY_FOR_EACH (run, &query->runs)
        if (!(*run)->is_child)
            return false;
    return true;
}

enum status query_no_match(const struct query *query)
{
    return command_error("%s: no recorded run matches", store_path(query->store));
}

static bool read_filter(const struct invocation *invocation, struct run_filter *filter)
{
    const char *const *values = invocation->values;
    *filter = (struct run_filter){values[QUERY_RUN], values[QUERY_NAME], values[QUERY_HOST],
                                  .build = values[QUERY_BUILD]};
    return options_read_times(invocation, QUERY_SINCE, &filter->since_ms, &filter->until_ms);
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
