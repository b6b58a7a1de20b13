/* Feeds the cumulative counters of a run's readings to the scopes' series. */
#include "viewer/store/samples.h"

#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"
#include "viewer/store/sql.h"

#include <math.h>

#define SCOPES_OF_RUN(join)                                                 \
    "SELECT id, path, idle, exposure, self_ms >= total_ms FROM paths " join \
    " scope_totals AS totals ON id = totals.path_id"                        \
    " LEFT JOIN scope_units USING (run, path_id) WHERE run = ?1"
/* A loop's name starts with no slash. As two ranges, since those can use the index. */
#define ONE_PATH_AND_UNITS                          \
    " AND (id = ?2 OR path < '/' OR path >= '0' OR" \
    " id = (SELECT unit FROM scope_units WHERE run = ?1 AND path_id = ?2))"
#define READING_COLUMNS "id, second, uptime_ns / 1e6, time_ms"
#define COUNTER_COLUMNS "path_id, ifnull(framed_ns, call_ns), ifnull(frames, count), loop, count"
#define READINGS_OF_RUN "SELECT " READING_COLUMNS " FROM readings WHERE run = ?"

static void add_scopes(struct store *store, struct series_table *table, sqlite3_stmt *row)
{
    while (sql_row(store, row)) {
        struct series *scope = series_get(table, (uint64_t)sqlite3_column_int64(row, 0));
        if (!scope->path)
            scope->path = or_die(strdup(sql_text(row, 1)));
        scope->exposure = (enum exposure)sqlite3_column_int(row, 3);
        scope->idle = sqlite3_column_int(row, 2);
        scope->is_leaf = sqlite3_column_int(row, 4);
    }
}

void sample_reader_list_scopes(struct sample_reader *reader, int64_t run)
{
    struct store *store = reader->store;
    add_scopes(store, reader->series,
               reader->only_path ? sql_query(store, SCOPES_OF_RUN("CROSS JOIN") ONE_PATH_AND_UNITS,
                                             SQL_INT(run), SQL_INT(reader->only_path))
                                 : sql_query(store, SCOPES_OF_RUN("JOIN"), SQL_INT(run)));
}

/* For a cost whose units are the calls of this path, which may be 0. */
static uint64_t key_of(const struct sample_reader *reader, uint64_t path)
{
    const struct series *loop = series_find(reader->series, path);
    return loop && !path_is_frames(loop->path) ? path | COST_OF_REQUESTS : path;
}

/* From COUNTER_COLUMNS, which start at `first`. */
static void report_row(struct sample_reader *reader, sqlite3_stmt *row, int first)
{
    struct series *scope = series_find(reader->series, (uint64_t)sqlite3_column_int64(row, first));
    if (!scope)
        return;
    uint64_t loop = (uint64_t)sqlite3_column_int64(row, first + 3);
    scope->is_loop = loop == scope->id;
    scope->reported = (struct cost){sqlite3_column_double(row, first + 1) / 1e6,
                                    sqlite3_column_double(row, first + 2), key_of(reader, loop)};
    scope->reported_calls = sqlite3_column_double(row, first + 4);
}

static void report_paths(struct sample_reader *reader, int64_t reading, uint64_t first_path,
                         uint64_t last_path)
{
    sqlite3_stmt *row = sql_query(reader->store,
                                  "SELECT " COUNTER_COLUMNS
                                  " FROM counters WHERE reading = ? AND path_id BETWEEN ? AND ?",
                                  SQL_INT(reading), SQL_INT(first_path), SQL_INT(last_path));
    while (sql_row(reader->store, row))
        report_row(reader, row, 0);
}

static void report_reading(struct sample_reader *reader, int64_t reading)
{
    if (!reader->only_path) {
        report_paths(reader, reading, 0, INT64_MAX);
        return;
    }
    ARRAY_FOR_EACH (scope, &reader->series->scopes)
        report_paths(reader, reading, scope->id, scope->id);
}

/* From READING_COLUMNS. False if the sample starts after the filter's time. */
static bool begin_sample(struct sample_reader *reader, sqlite3_stmt *row, struct sample *sample)
{
    *sample = (struct sample){.from_ms = reader->uptime_ms, .to_ms = sqlite3_column_double(row, 2)};
    sample->time_ms =
        sqlite3_column_int64(row, 3) - (int64_t)fmax(sample->to_ms - sample->from_ms, 0);
    if (sample->time_ms >= reader->filter->until_ms)
        return false;
    reader->second = sqlite3_column_int64(row, 1);
    reader->uptime_ms = sample->to_ms;
    return true;
}

/* Takes the first of a query's readings. */
static bool take_reading(struct sample_reader *reader, sqlite3_stmt *row, struct sample *sample)
{
    bool taken = sql_row(reader->store, row) && begin_sample(reader, row, sample);
    if (taken) {
        report_reading(reader, sqlite3_column_int64(row, 0));
        series_advance(reader->series);
    }
    sqlite3_reset(row);
    return taken;
}

void sample_reader_start(struct sample_reader *reader, int64_t run, int64_t first_second)
{
    reader->run = run;
    reader->second = 0;
    reader->uptime_ms = 0;
    sample_reader_list_scopes(reader, run);
    series_restart(reader->series);
    if (first_second <= 0 && reader->filter->since_ms == any_run.since_ms)
        return;
    sqlite3_stmt *before = sql_query(
        reader->store, READINGS_OF_RUN " AND (second < ? OR time_ms <= ?) ORDER BY second DESC",
        SQL_INT(run), SQL_INT(first_second), SQL_INT(reader->filter->since_ms));
    take_reading(reader, before, &(struct sample){0});
}

bool sample_reader_next(struct sample_reader *reader, int64_t end_second, struct sample *sample)
{
    sqlite3_stmt *next =
        sql_query(reader->store, READINGS_OF_RUN " AND second > ? AND second < ? ORDER BY second",
                  SQL_INT(reader->run), SQL_INT(reader->second), SQL_INT(end_second));
    return take_reading(reader, next, sample);
}

/* Goes by paths, which are far fewer than totals. A path's latest run gives its exposure. */
void samples_find_scopes(struct store *store, const run_group *runs,
                         bool (*fits)(const char *path, const char *typed), const char *typed,
                         struct series_table *table)
{
    for (sqlite3_stmt *path = sql_query(store, "SELECT id, path FROM paths");
         sql_row(store, path);) {
        uint64_t id = (uint64_t)sqlite3_column_int64(path, 0);
        size_t left = fits(sql_text(path, 1), typed) ? runs->count : 0;
        while (left-- > 0 && !series_find(table, id))
            add_scopes(store, table,
                       sql_query(store, SCOPES_OF_RUN("JOIN") " AND id = ?2",
                                 SQL_INT(runs->items[left]->id), SQL_INT(id)));
    }
}

/* A child is one sample, in which a call that was still open counts as far as it was heard. */
static bool sample_of_child(struct store *store, const struct past_run *run, uint64_t path,
                            scope_samples *samples)
{
    size_t first = samples->count;
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT total_ms, max(count, 1) FROM scope_totals"
                                  " WHERE run = ? AND path_id = ? AND count IS NOT NULL",
                                  SQL_INT(run->id), SQL_INT(path));
    while (sql_row(store, row))
        *or_die(array_push(samples)) = (struct scope_sample){
            run, {0, run->uptime_ms, run->started_ms}, {sql_real(row, 0), sql_real(row, 1), 0}};
    return samples->count > first;
}

/* The row of a scope that is in its loop's frames has their count, which saves a look-up. */
static void report_joined_row(struct sample_reader *reader, const struct series *scope,
                              sqlite3_stmt *row)
{
    report_row(reader, row, 4);
    struct series *loop = series_find(reader->series, scope->reported.loop & ~COST_OF_REQUESTS);
    if (!scope->total.loop || !loop)
        report_reading(reader, sqlite3_column_int64(row, 0));
    else if (loop != scope)
        loop->reported = (struct cost){0, scope->reported.units, scope->reported.loop};
}

/* True if it stopped early, because the scope's loop became known only after the first sample. */
static bool read_scope(struct sample_reader *reader, const struct past_run *run,
                       const struct series *scope, scope_samples *samples)
{
    sqlite3_stmt *row = sql_query(reader->store,
                                  "SELECT " READING_COLUMNS ", " COUNTER_COLUMNS " FROM readings"
                                  " LEFT JOIN counters ON reading = id AND path_id = ?"
                                  " WHERE run = ? AND second > ? ORDER BY second",
                                  SQL_INT(scope->id), SQL_INT(run->id), SQL_INT(reader->second));
    bool stops = false;
    struct sample sample;
    while (!stops && sql_row(reader->store, row) && begin_sample(reader, row, &sample)) {
        bool had_loop = scope->loop != NO_INDEX;
        report_joined_row(reader, scope, row);
        series_advance(reader->series);
        *or_die(array_push(samples)) = (struct scope_sample){run, sample, scope->sample};
        stops = !had_loop && scope->loop != NO_INDEX && sample.from_ms > 0;
    }
    sqlite3_reset(row);
    return stops;
}

bool samples_of_scope(struct store *store, const struct past_run *run, uint64_t path,
                      const struct run_filter *filter, scope_samples *samples)
{
    if (run->is_child)
        return sample_of_child(store, run, path, samples);
    struct series_table table = {0};
    struct sample_reader reader = {store, &table, filter, .only_path = path};
    sample_reader_start(&reader, run->id, 0);
    const struct series *scope = series_find(&table, path);
    size_t first = samples->count;
    /* Once its loop is known, the samples before read as frames in which it cost nothing. */
    if (scope && read_scope(&reader, run, scope, samples)) {
        samples->count = first;
        sample_reader_start(&reader, run->id, 0);
        read_scope(&reader, run, scope, samples);
    }
    bool found = scope != NULL;
    series_table_free(&table);
    return found;
}

void samples_add_load(struct store *store, const struct past_run *run, uint64_t path,
                      struct load *load, struct loaded_scope *scope)
{
    load->runs++;
    load->wall_ms += run->uptime_ms;
    sqlite3_stmt *rate =
        sql_query(store,
                  "SELECT 1000.0 * count / per_second FROM loops JOIN totals USING (run, path)"
                  " WHERE run = ? AND kind = 'request'",
                  SQL_INT(run->id));
    while (sql_row(store, rate))
        load->served_ms += sqlite3_column_double(rate, 0);
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT path_id, path, count, total_ms, unit,"
        " (SELECT count FROM scope_totals WHERE run = ?1 AND path_id = unit), exposure,"
        " idle, self_ms"
        " FROM scope_units JOIN scope_totals USING (run, path_id) JOIN paths ON id = path_id"
        " WHERE run = ?1",
        SQL_INT(run->id));
    while (sql_row(store, row)) {
        uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
        const char *name = sql_text(row, 1);
        double count = sqlite3_column_double(row, 2), ms = sqlite3_column_double(row, 3);
        load->outer_calls += sqlite3_column_int(row, 6) == EXPOSED_TO_TRAFFIC ? count : 0;
        if (path_is_frames(name))
            load->frames += count;
        else if (*name == '/' && (uint64_t)sqlite3_column_int64(row, 4) == id)
            load_add_requests(load, id, count, ms);
        if (!sqlite3_column_int(row, 7))
            load_add_path(load, id, name, ms);
        if (id != path)
            continue;
        scope->calls += count;
        scope->cost.units += sqlite3_column_double(row, 5);
        scope->most_wait_ms += load_most_wait_ms(name, ms, sqlite3_column_double(row, 8));
    }
}

void samples_add_histogram(struct store *store, const struct past_run *run, uint64_t path,
                           struct histogram *histogram)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT histogram FROM scope_totals WHERE run = ? AND path_id = ?",
                  SQL_INT(run->id), SQL_INT(path));
    while (sql_row(store, row))
        histogram_add_packed(histogram, sql_text(row, 0));
}
