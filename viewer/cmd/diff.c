/* profview diff: compares two recordings or recorded runs, and can fail a build. */
#include "protocol/codec.h"
#include "protocol/containers/text.h"
#include "viewer/cmd/batch.h"
#include "viewer/cmd/options.h"
#include "viewer/export/differences.h"
#include "viewer/model/change/check.h"
#include "viewer/store/past_runs.h"

#include <math.h>
#include <unistd.h>

enum {
    OPTION_DB,
    OPTION_NAME,
    OPTION_FAIL_ABOVE,
    OPTION_FORMAT,
    OPTION_PART,
    OPTION_COUNT = OPTION_PART + PART_OPTION_COUNT,
};

/* Where one side's summaries go. */
struct side_reader {
    struct fleet *side;
    struct part part;
};

static bool take_summary(void *unused, const struct arrival *arrival, struct process *process)
{
    (void)unused;
    (void)arrival;
    side_add_sample(process);
    return true;
}

static bool read_file(const struct invocation *invocation, const char *file,
                      struct side_reader *reader)
{
    /* As a source, a file called "local" would mean the running programs. */
    const char *source = strcmp(file, "local") == 0 ? "./local" : file;
    struct source_options options = {.sources = {&source, 1, 1},
                                     .name = invocation->values[OPTION_NAME]};
    struct batch batch = {.fleet = reader->side, .part = &reader->part, .take = take_summary};
    return batch_run(&options, &batch) == STATUS_OK && !batch_interrupted();
}

static void take_json(void *context, const char *json)
{
    struct side_reader *reader = context;
    struct text error = {0};
    struct summary *summary = summary_decode(json, strlen(json), &error);
    struct arrival arrival = {summary, .recorded = true, .json = json, .json_length = strlen(json)};
    if (summary)
        side_add_sample(part_add(&reader->part, reader->side, &arrival));
    else
        command_error("skipped a damaged summary in the database: %s", text_string(&error));
    text_free(&error);
}

static bool read_runs(const struct invocation *invocation, const struct run_filter *filter,
                      struct side_reader *reader)
{
    struct store *store = store_open(invocation->values[OPTION_DB], STORE_READ);
    run_group runs = past_runs_find(store, filter);
    ARRAY_FOR_EACH (run, &runs)
        past_run_replay(store, (*run)->id, take_json, reader);
    bool ok = !store_error(store);
    if (!ok)
        command_error("%s", store_error(store));
    past_runs_free(&runs);
    store_close(store);
    return ok;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static enum status empty_side_error(const char *operand, bool is_file, const char *name,
                                    const struct part *part)
{
    if (part->left_out)
        return options_empty_part_error(part, operand);
    if (name)
        return command_error("%s: it has no run of a program named '%s'", operand, name);
    if (is_file)
        return command_error("%s: it holds no summary to compare", operand);
    return command_error("%s: no such recorded run; `profview history` lists them", operand);
}

static bool read_side(const struct invocation *invocation, const char *operand, struct part part,
                      struct fleet *side)
{
    struct run_filter filter = any_run;
    filter.program = invocation->values[OPTION_NAME];
    filter.build = after_prefix(operand, "build:");
    filter.host = after_prefix(operand, "host:");
    filter.run = operand[strspn(operand, "0123456789")] ? after_prefix(operand, "run:") : operand;

    bool is_file = strcmp(operand, "-") == 0 || access(operand, F_OK) == 0;
    if (!is_file && !filter.build && !filter.host && !filter.run)
        return command_refuse(
            "%s: no such file; a recorded run is a number, build:BUILD or host:HOST", operand);
    struct side_reader reader = {side, part};
    bool ok =
        is_file ? read_file(invocation, operand, &reader) : read_runs(invocation, &filter, &reader);
    if (ok && !side->processes.count)
        empty_side_error(operand, is_file, filter.program, &reader.part);
    part_clear(&reader.part);
    return ok && side->processes.count;
}

static void print_excuses(const struct compared_program *program, double percent)
{
    ARRAY_FOR_EACH (scope, &program->scopes) {
        const char *excuse = compared_scope_excuse(program, scope, percent);
        if (excuse)
            command_error("%s: %s is slower, but passes: %s", program->after.latest->name,
                          scope->path, excuse);
    }
}

/* A check that had nothing to look at must not pass. */
static enum status judge(const comparison *programs, double percent)
{
    size_t counts[CHECK_FAILS + 1] = {0};
    ARRAY_FOR_EACH (program, programs) {
        size_t failed_before = counts[CHECK_FAILS];
        ARRAY_FOR_EACH (scope, &program->scopes) {
            enum check_result result = compared_scope_check(program, scope, percent);
            counts[result]++;
            const char *cause = compared_scope_cause(scope);
            if (result == CHECK_FAILS)
                command_error("%s: %s is more than %g%% slower%s%s", program->after.latest->name,
                              scope->path, percent, cause ? ": " : "", cause ? cause : "");
        }
        if (counts[CHECK_FAILS] > failed_before && program->after.lost.known_ms > 0)
            command_error("%s: it also waited for a core or was stopped in B, so check that on a "
                          "quiet machine",
                          program->after.latest->name);
    }
    if (counts[CHECK_FAILS])
        return STATUS_CHECK_FAILED;
    size_t unsure = counts[CHECK_UNSURE], judged = unsure + counts[CHECK_PASSES];
    if (!judged)
        return command_error("the two have no scope in common that is measured in the same way");
    ARRAY_FOR_EACH (program, programs)
        print_excuses(program, percent);
    if (unsure)
        command_error("passed, but noise could hide %g%% in %zu of %zu scopes; record for longer",
                      percent, unsure, judged);
    return STATUS_OK;
}

/* Users write "10%" as often as "10". */
static bool read_limit(const struct invocation *invocation, double *percent)
{
    const char *given = invocation->values[OPTION_FAIL_ABOVE];
    if (!given)
        return true;
    char *end;
    *percent = strtod(given, &end);
    bool ok = end > given && (!*end || strcmp(end, "%") == 0) && *percent >= 0 && *percent < 1e9;
    return ok || command_refuse("--fail-above takes a percentage such as 10, not '%s'", given);
}

static enum status diff_run(const struct invocation *invocation)
{
    double percent = NAN;
    struct part part;
    if (invocation->operands.count != 2)
        return command_error("diff takes two recordings or recorded runs: profview diff A B");
    if (!read_limit(invocation, &percent) || !options_read_part(invocation, OPTION_PART, &part))
        return STATUS_ERROR;

    struct fleet before = side_new(), after = side_new();
    enum status status = STATUS_ERROR;
    if (read_side(invocation, invocation->operands.items[0], part, &before) &&
        read_side(invocation, invocation->operands.items[1], part, &after)) {
        comparison programs = comparison_make(&before, &after);
        if (option_is_json(invocation, OPTION_FORMAT))
            differences_print_json(&programs, percent, stdout);
        else
            differences_print(&programs, stdout);
        fflush(stdout);
        status = isnan(percent) ? STATUS_OK : judge(&programs, percent);
        comparison_free(&programs);
    }
    fleet_free(&before);
    fleet_free(&after);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "A B",
    .purpose = "compare two recordings or recorded runs by time per frame or request",
    .options =
        (const struct command_option[OPTION_COUNT + 1]){
            [OPTION_DB] = DB_OPTION,
            [OPTION_NAME] = {"name", "NAME", "only the program with this name"},
            [OPTION_FAIL_ABOVE] = {"fail-above", "PERCENT",
                                   "exit with 1 if a scope got more than this much slower"},
            [OPTION_FORMAT] = {"format", "text|json", "how to print it (default: text)"},
            PART_OPTIONS(OPTION_PART),
        },
    .run = diff_run,
};
