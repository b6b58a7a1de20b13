/* Turns the cumulative counters of a run's readings into samples. */
#include "viewer/store/samples.h"

#include "viewer/base/or_die.h"
#include "viewer/store/sql.h"

/* A reading, and the sample that it ends. */
struct moment {
    int64_t reading;
    size_t sample; /* SIZE_MAX if that is outside the filter's time */
};

struct loader {
    struct store *store;
    struct series *series;
    ARRAY(struct moment) moments; /* of one run */
    struct cost *totals;          /* each scope's, at the moment before */
};

static int scope_compare(const void *left, const void *right)
{
    const struct series_scope *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* It counts as idle until a run says otherwise. */
static void add_scope(struct store *store, int64_t id, struct series *series)
{
    sqlite3_stmt *row = sql_query(store, "SELECT path FROM paths WHERE id = ?", SQL_INT(id));
    series_add_scope(series, id, sql_row(store, row) ? sql_text(row, 0) : "", true);
    sqlite3_reset(row);
}

void samples_list_scopes(struct store *store, const run_group *runs, struct series *series)
{
    int64_t frame = sql_integer(store, "SELECT id FROM paths WHERE path = ?", SQL_TEXT(FRAME_PATH));
    series_add_scope(series, frame, FRAME_PATH, false);
    struct map places = {0};
    or_die(map_put(&places, (uint64_t)frame, 0));
    ARRAY_FOR_EACH (run, runs) {
        sqlite3_stmt *row = sql_query(store, "SELECT path_id, idle FROM scope_totals WHERE run = ?",
                                      SQL_INT((*run)->id));
        while (sql_row(store, row)) {
            int64_t id = sqlite3_column_int64(row, 0);
            if (!map_find(&places, (uint64_t)id)) {
                or_die(map_put(&places, (uint64_t)id, series->scopes.count));
                add_scope(store, id, series);
            }
            series->scopes.items[*map_find(&places, (uint64_t)id)].idle &=
                sqlite3_column_int(row, 1) != 0;
        }
    }
    map_free(&places);
    qsort(series->scopes.items + 1, series->scopes.count - 1, sizeof *series->scopes.items,
          scope_compare);
}

run_group samples_runs_with(struct store *store, const run_group *runs,
                            const struct series_scope *scope)
{
    run_group with = {0};
    ARRAY_FOR_EACH (run, runs)
        if (sql_integer(store, "SELECT 1 FROM scope_totals WHERE run = ? AND path_id = ?",
                        SQL_INT((*run)->id), SQL_INT(scope->id)))
            *or_die(array_push(&with)) = *run;
    return with;
}

/* Lists the readings that end a sample in the filter's time, after the one before them. */
static void list_moments(struct loader *loader, const struct past_run *run,
                         const struct run_filter *filter)
{
    struct series *series = loader->series;
    loader->moments.count = 0;
    double from_ms = 0;
    sqlite3_stmt *row = sql_query(
        loader->store, "SELECT id, uptime_ns, time_ms FROM readings WHERE run = ? ORDER BY second",
        SQL_INT(run->id));
    while (sql_row(loader->store, row)) {
        double to_ms = sqlite3_column_double(row, 1) / 1e6;
        int64_t end_ms = sqlite3_column_int64(row, 2);
        int64_t start_ms = end_ms - (int64_t)(to_ms - from_ms);
        if (start_ms >= filter->until_ms)
            break;
        struct moment moment = {sqlite3_column_int64(row, 0), SIZE_MAX};
        if (end_ms > filter->since_ms) {
            moment.sample = series->samples.count;
            *or_die(array_push(&series->samples)) = (struct sample){run, from_ms, to_ms, start_ms};
        } else {
            loader->moments.count = 0;
        }
        *or_die(array_push(&loader->moments)) = moment;
        from_ms = to_ms;
    }
    sqlite3_reset(row);
    ARRAY_FOR_EACH (scope, &series->scopes)
        or_die(array_resize(&scope->costs, series->samples.count) || !series->samples.count);
}

/* A scope that first shows at a later moment cost nothing in the frames before. Gives it those
 * samples, and returns its total up to the last of them. */
static struct cost fill_in_before(struct loader *loader, struct series_scope *scope,
                                  const struct moment *first, uint64_t loop)
{
    struct cost total = {0};
    for (const struct moment *moment = loader->moments.items; moment < first; moment++) {
        int64_t frames = sql_integer(
            loader->store, "SELECT frames FROM counters WHERE reading = ? AND path_id = ?",
            SQL_INT(moment->reading), SQL_INT(loop));
        struct cost next = {0, (double)frames, frames ? loop : 0};
        if (moment->sample != SIZE_MAX)
            scope->costs.items[moment->sample] = cost_since(next, total);
        total = next;
    }
    return total;
}

static void load_counters(struct loader *loader, const struct moment *moment, size_t first,
                          size_t end)
{
    struct series_scope *scopes = loader->series->scopes.items;
    sqlite3_stmt *row = sql_query(
        loader->store,
        "SELECT path_id, ifnull(framed_ns, call_ns), ifnull(frames, count), loop FROM counters"
        " WHERE reading = ? AND path_id BETWEEN ? AND ? ORDER BY path_id",
        SQL_INT(moment->reading), SQL_INT(scopes[first].id), SQL_INT(scopes[end - 1].id));
    for (size_t i = first; sql_row(loader->store, row);) {
        int64_t id = sqlite3_column_int64(row, 0);
        while (scopes[i].id < id)
            i++;
        if (scopes[i].id != id)
            continue;
        struct cost total = {sqlite3_column_double(row, 1) / 1e6, sqlite3_column_double(row, 2),
                             (uint64_t)sqlite3_column_int64(row, 3)};
        if (total.loop && !loader->totals[i].loop)
            loader->totals[i] = fill_in_before(loader, &scopes[i], moment, total.loop);
        if (moment->sample != SIZE_MAX) {
            scopes[i].costs.items[moment->sample] = cost_since(total, loader->totals[i]);
            scopes[i].per_frame |= total.loop != 0;
        }
        loader->totals[i] = total;
    }
}

void samples_load(struct store *store, const run_group *runs, const struct run_filter *filter,
                  struct series *series)
{
    size_t count = series->scopes.count;
    struct loader loader = {store, series, .totals = or_die(calloc(count, sizeof(struct cost)))};
    ARRAY_FOR_EACH (run, runs) {
        memset(loader.totals, 0, count * sizeof *loader.totals);
        list_moments(&loader, *run, filter);
        ARRAY_FOR_EACH (moment, &loader.moments) {
            load_counters(&loader, moment, 0, 1);
            if (count > 1)
                load_counters(&loader, moment, 1, count);
        }
    }
    array_free(&loader.moments);
    free(loader.totals);
}

void samples_add_histogram(struct store *store, const struct past_run *run,
                           const struct series_scope *scope, struct histogram *histogram)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT histogram FROM scope_totals WHERE run = ? AND path_id = ?",
                  SQL_INT(run->id), SQL_INT(scope->id));
    while (sql_row(store, row))
        histogram_add_packed(histogram, sql_text(row, 0));
}
