/* Reads the options that several commands have. */
#include "viewer/cmd/options.h"

#include "viewer/base/datetime.h"

#include <time.h>

bool option_is_json(const struct invocation *invocation, size_t option)
{
    return invocation->values[option] && strcmp(invocation->values[option], "json") == 0;
}

/* Leaves `period` as it is when the option is absent. */
static bool read_period(const struct invocation *invocation, size_t option, struct period *period)
{
    const char *given = invocation->values[option];
    const char *fault = given ? datetime_parse(given, 1000 * (int64_t)time(NULL), period) : NULL;
    return !fault ||
           command_refuse("--%s: '%s' %s", invocation->command->options[option].name, given, fault);
}

bool options_read_times(const struct invocation *invocation, size_t option, int64_t *since_ms,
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
    return options_read_times(invocation, first + 1, &part->since_ms, &part->until_ms);
}

/* With the dates, since a time of day alone is today's, and a recording may be older. */
enum status options_empty_part_error(const struct part *part, const char *source)
{
    struct text times = {0};
    datetime_write(part->earliest_ms, &times);
    text_add(&times, " to ");
    datetime_write(part->latest_ms, &times);
    command_error("%s: no run has two summaries in the time that was asked for; they are from %s",
                  source, text_string(&times));
    text_free(&times);
    return STATUS_ERROR;
}
