/* profview history PATH: finds the scope, and plots it for each program that has it. */
#include "viewer/base/datetime.h"
#include "viewer/base/or_die.h"
#include "viewer/chart/plot.h"
#include "viewer/cmd/history.h"
#include "viewer/export/console.h"
#include "viewer/model/scope_list.h"
#include "viewer/store/length_samples.h"
#include "viewer/store/samples.h"

#include <locale.h>
#include <math.h>
#include <sys/param.h>

#define NOTHING_MEASURED "%s has no frames or ended calls in the runs and time asked for"

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 50,
    MOST_WIDTH = 160,
    TREND_HEIGHT = 8,
    DISTRIBUTION_HEIGHT = 5,
    LENGTH_SAMPLES = 256, /* in all runs together, as each takes a summary to be parsed */
};

/* How well a path matches what the user typed. */
enum match {
    MATCH_NONE,
    MATCH_SUFFIX, /* "Solve" for "/Step/Solve" */
    MATCH_IGNORING_CASE,
    MATCH_EXACT,
};

static bool names_loop(const char *path, const char *typed)
{
    return (strcmp(path, FRAME_PATH) == 0 && strcasecmp(typed, "frame") == 0) ||
           (strcmp(path, REQUEST_PATH) == 0 && strcasecmp(typed, "request") == 0);
}

static enum match path_match(const char *path, const char *typed)
{
    size_t length = strlen(typed), whole = strlen(path);
    length -= length > 1 && typed[length - 1] == '/';
    if (length > whole || strncasecmp(path + whole - length, typed, length) != 0)
        return names_loop(path, typed) ? MATCH_SUFFIX : MATCH_NONE;
    if (whole - length == (*path == '/' && *typed != '/'))
        return strncmp(path + whole - length, typed, length) ? MATCH_IGNORING_CASE : MATCH_EXACT;
    return *typed != '/' && path[whole - length - 1] == '/' ? MATCH_SUFFIX : MATCH_NONE;
}

static bool path_fits(const char *path, const char *typed)
{
    return path_match(path, typed) != MATCH_NONE;
}

/* NULL, having said why, unless one path matches `wanted` best. Messages name `typed`. */
static const struct series *find_scope(const struct series_table *all, const char *wanted,
                                       const char *typed)
{
    const struct series *best = NULL, *tied = NULL;
    enum match best_match = MATCH_NONE;
    ARRAY_FOR_EACH (scope, &all->scopes) {
        enum match match = path_match(scope->path, wanted);
        if (match > best_match) {
            best = scope;
            best_match = match;
            tied = NULL;
        } else if (best && match == best_match) {
            tied = scope;
        }
    }
    if (!best && path_match(FRAME_PATH, wanted))
        command_error(NOTHING_MEASURED, typed);
    else if (!best)
        command_error("no run that matches has a scope '%s'; `profview history --run RUN` shows a "
                      "run's scopes",
                      typed);
    else if (tied)
        command_error("'%s' could be %s or %s; give the whole path", typed, best->path, tied->path);
    return tied ? NULL : best;
}

static struct plot_shape plot_shape_for(int height)
{
    int width = console_width(stdout) ? console_width(stdout) : USUAL_WIDTH;
    return (struct plot_shape){MIN(MAX(width, LEAST_WIDTH), MOST_WIDTH), height,
                               plot_locale_charset()};
}

static void write_trend(const struct scope_history *history, struct text *out)
{
    struct plot_shape shape = plot_shape_for(TREND_HEIGHT);
    double means_ms[MOST_WIDTH];
    size_t count = (size_t)(shape.width - PLOT_MARGIN);
    text_addf(out, "\ntime per %s; a column is the mean of ",
              cost_unit_name(cost_unit(history->sum)));
    duration_write(scope_samples_trend(&history->samples, means_ms, count), out);
    text_add(out, history->runs->count > 1 ? "; runs are laid end to end\n" : "\n");

    int64_t end_ms = INT64_MIN;
    ARRAY_FOR_EACH (sample, &history->samples) {
        const struct sample *time = &sample->time;
        end_ms = MAX(end_ms, time->time_ms + (int64_t)(time->to_ms - time->from_ms));
    }
    struct text first = {0}, last = {0};
    datetime_write(history->samples.items[0].time.time_ms, &first);
    datetime_write(end_ms, &last);
    plot_trend(means_ms, count, UNIT_MS, text_string(&first), text_string(&last), shape, out);
    text_free(&first);
    text_free(&last);
}

static const char *call_noun(const char *path)
{
    if (*path == '/')
        return "call";
    return strcmp(path, REQUEST_PATH) == 0 ? "request" : "frame";
}

static void write_distribution(const struct scope_history *history, const struct histogram *calls,
                               struct text *out)
{
    if (!calls->total)
        return;
    text_add(out, "\n");
    unit_write(UNIT_COUNT, (double)calls->total, out);
    text_addf(out, " %s%s in the whole run%s: p50 ", call_noun(history->scope->path),
              text_plural((double)calls->total), text_plural((double)history->runs->count));
    percentile_write(histogram_quantile_ns(calls, 0.50) / 1e6, NAN, out);
    text_add(out, ", p99 ");
    percentile_write(histogram_quantile_ns(calls, 0.99) / 1e6, NAN, out);
    text_add(out, "\n");
    plot_distribution(calls, plot_shape_for(DISTRIBUTION_HEIGHT), out);
}

static void print_scope(const struct scope_history *history, const struct histogram *calls)
{
    struct text out = {0};
    duration_write(cost_mean_ms(history->sum), &out);
    console_line(stdout, "%s in %s: %s a %s, over %zu run%s", history->scope->path,
                 history->runs->items[0]->program, text_string(&out),
                 cost_unit_name(cost_unit(history->sum)), history->runs->count,
                 text_plural((double)history->runs->count));
    text_truncate(&out, 0);
    write_trend(history, &out);
    write_distribution(history, calls, &out);
    console_print(&out, stdout);
}

static void add_scope_json(const struct scope_history *history, const struct histogram *calls,
                           cJSON *json)
{
    json_add_string(json, "name", history->runs->items[0]->program);
    json_add_string(json, "per", cost_unit_name(cost_unit(history->sum)));
    json_add_number(json, "mean_ms", cost_mean_ms(history->sum));
    json_add_number(json, "p50_ms", histogram_quantile_ns(calls, 0.50) / 1e6);
    json_add_number(json, "p99_ms", histogram_quantile_ns(calls, 0.99) / 1e6);

    static const struct grid_column sample_columns[] = {
        {.key = "run", .kind = GRID_FIGURE},
        {.key = "time", .kind = GRID_TIME},
        {.key = "length_ms", .kind = GRID_FIGURE},
        {.key = "mean_ms", .kind = GRID_FIGURE},
    };
    struct grid samples = GRID_OF(sample_columns);
    ARRAY_FOR_EACH (sample, &history->samples)
        grid_add_row(&samples, (struct grid_cell[]){
                                   NUMBER_CELL(sample->run->id), NUMBER_CELL(sample->time.time_ms),
                                   NUMBER_CELL(sample->time.to_ms - sample->time.from_ms),
                                   NUMBER_CELL(cost_mean_ms(sample->cost))});
    grid_add_json(&samples, json, "samples");
    grid_free(&samples);

    cJSON *buckets = json_add_array(json, "distribution");
    for (unsigned bucket = calls->first; bucket < calls->end; bucket++) {
        if (!calls->counts[bucket])
            continue;
        cJSON *item = json_add_object(buckets, NULL);
        json_add_number(item, "from_ms", histogram_floor_ns(bucket) / 1e6);
        json_add_number(item, "to_ms", histogram_floor_ns(bucket + 1) / 1e6);
        json_add_number(item, "count", (double)calls->counts[bucket]);
    }
}

/* One path, asked of every program. */
struct path_query {
    const struct query *query;
    const struct series *scope;
    const char *length_of; /* as in struct scope_history */
    const char *by;
    cJSON *programs; /* NULL for text */
    size_t answers;
};

/* Once a scope has a cost per frame or request, its samples in other units do not count. */
static struct cost keep_one_unit(scope_samples *samples)
{
    enum cost_unit unit = PER_CALL;
    ARRAY_FOR_EACH (sample, samples)
        unit = cost_unit(sample->cost) > unit ? cost_unit(sample->cost) : unit;
    struct cost sum = {0};
    ARRAY_FOR_EACH (sample, samples) {
        if (cost_unit(sample->cost) != unit)
            sample->cost = (struct cost){0};
        cost_add(&sum, sample->cost);
    }
    return sum;
}

void history_add_calls(const struct scope_history *history, const struct past_run *run,
                       struct histogram *calls)
{
    if (history->length_of)
        length_samples_add_histogram(history->store, run, history->length_of, calls);
    else
        samples_add_histogram(history->store, run, history->scope->id, calls);
}

static void print_program(struct path_query *asked, const run_group *candidates)
{
    struct store *store = asked->query->store;
    const struct run_filter *filter = &asked->query->filter;
    run_group runs = {0};
    struct scope_history history = {store, &runs, asked->scope, .length_of = asked->length_of};
    struct histogram calls = {0};
    ARRAY_FOR_EACH (run, candidates) {
        if (history.length_of
                ? length_samples_add(store, *run, history.length_of, filter,
                                     1 + LENGTH_SAMPLES / candidates->count, &history.samples)
                : samples_of_scope(store, *run, asked->scope->id, filter, &history.samples))
            *or_die(array_push(&runs)) = *run;
        history_add_calls(&history, *run, &calls);
    }
    history.sum = keep_one_unit(&history.samples);

    if (runs.count && history.sum.units > 0 && !store_error(store)) {
        cJSON *json = asked->programs ? json_add_object(asked->programs, NULL) : NULL;
        if (json) {
            add_scope_json(&history, &calls, json);
        } else {
            fputs(asked->answers ? "\n" : "", stdout);
            print_scope(&history, &calls);
        }
        history_groups(&history, asked->by, json);
        history_functions(&history, json);
        asked->answers++;
    }
    array_free(&history.samples);
    array_free(&runs);
}

static enum status print_programs(struct path_query *asked)
{
    cJSON *root = json_new();
    json_add_string(root, "path", asked->scope->path);
    asked->programs = asked->query->json ? json_add_array(root, "programs") : NULL;
    run_groups programs = runs_group(&asked->query->runs, run_program);
    ARRAY_FOR_EACH (runs, &programs)
        print_program(asked, runs);
    run_groups_free(&programs);

    if (asked->programs && asked->answers)
        json_print(root, stdout);
    else
        cJSON_Delete(root);
    if (asked->answers || store_error(asked->query->store))
        return STATUS_OK;
    return command_error(NOTHING_MEASURED, asked->scope->path);
}

/* `loop` is the scope that stands for the work of those frames. */
static enum status print_lengths(struct path_query asked, const struct series *loop)
{
    struct text path = {0};
    text_addf(&path, LENGTH_PATH "%s", loop->path + strlen(FRAME_PATH));
    struct series lengths = {.id = loop->id, .path = or_die(strdup(text_string(&path)))};
    asked.scope = &lengths;
    asked.length_of = loop->path;
    enum status status = print_programs(&asked);
    free(lengths.path);
    text_free(&path);
    return status;
}

enum status history_path(const struct query *query, const char *path, const char *by)
{
    setlocale(LC_CTYPE, "");
    bool is_length = text_starts_with(path, LENGTH_PATH);
    struct text work = {0};
    text_addf(&work, "%s%s", is_length ? FRAME_PATH : "",
              path + (is_length ? strlen(LENGTH_PATH) : 0));
    struct series_table all = {0};
    samples_find_scopes(query->store, &query->runs, path_fits, text_string(&work), &all);
    struct path_query asked = {query, find_scope(&all, text_string(&work), path), .by = by};
    enum status status = STATUS_ERROR;
    if (asked.scope)
        status = is_length && path_is_frames(asked.scope->path) ? print_lengths(asked, asked.scope)
                                                                : print_programs(&asked);
    series_table_free(&all);
    text_free(&work);
    return status;
}
