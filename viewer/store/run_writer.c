/* Writes a run's row, totals, readings, summaries and slow frames. */
#include "viewer/store/run_writer.h"

#include "viewer/base/or_die.h"
#include "viewer/model/fleet.h"
#include "viewer/store/functions.h"
#include "viewer/store/past_runs.h"
#include "viewer/store/slow_frames.h"

#include <math.h>

struct writer {
    struct store *store;
    struct run_age age;
    struct scope_list *list;
    stored_loops loops;
    struct slow_frame_writer slow_frames;
};

static double uptime_ms(const struct summary *summary)
{
    return (double)summary->uptime_ns / 1e6;
}

/* Figures are reals, but whole numbers take less room. */
static struct sql_value sql_whole(double value)
{
    return fabs(value) < 0x1p62 ? SQL_INT(llround(value)) : SQL_REAL(value);
}

static int64_t find_or_add_run(struct store *store, const struct summary *summary)
{
    int64_t id = sql_integer(store, "SELECT id FROM runs WHERE uid = ?", SQL_TEXT(summary->run));
    if (id)
        return id;
    sql_run(store,
            "INSERT INTO runs (uid, program, host, build, pid, started_ms, sequence)"
            " VALUES (?, ?, ?, ?, ?, ?, -1)",
            SQL_TEXT(summary->run), SQL_TEXT(summary->name), SQL_TEXT(summary->host),
            SQL_TEXT(summary->build), SQL_INT(summary->pid), SQL_INT(summary_unix_ms(summary, 0)));
    return sqlite3_last_insert_rowid(store->db);
}

/* False if the run's row is already from this summary or a later one. */
static bool update_run(struct store *store, int64_t id, const struct heard_summary *heard)
{
    const struct summary *summary = heard->summary;
    struct loop_figures loop = loop_figures(summary, headline_loop(summary), SPAN_RUN);
    if (loop_is_requests(summary, headline_loop(summary)))
        loop.fps = loop.uncapped_fps = NAN;
    enum process_state state = process_state(&(struct process){.summary = heard->summary}, 0);
    sql_run(store,
            "UPDATE runs SET sequence = ?2, heard_ms = ?3, roll_up_ms = ?3 + 1000 * ?, state = ?,"
            " ended_ms = ?, uptime_ms = ?, slow_frames = ?, frames = ?, fps = ?, uncapped_fps = ?,"
            " work_ms = ?, p99_work_ms = ?, worst_work_ms = ? WHERE id = ?1 AND sequence < ?2",
            SQL_INT(id), SQL_INT(summary->sequence), SQL_INT(heard->heard_ms),
            SQL_INT(RUN_AGE_STEP_S), SQL_TEXT(process_state_name(state)), SQL_INT(summary->time_ms),
            SQL_REAL(uptime_ms(summary)), SQL_INT(summary->slow_frame_count), SQL_REAL(loop.frames),
            SQL_REAL(loop.fps), SQL_REAL(loop.uncapped_fps), SQL_REAL(loop.work_ms),
            SQL_REAL(loop.p99_ms), SQL_REAL(loop.worst_ms));
    return sqlite3_changes(store->db) > 0;
}

/* A child is kept apart from its program's runs, until it turns out to be one of them. */
static void write_program(struct store *store, int64_t id, const struct summary *summary)
{
    if (!summary->parent_pid)
        return;
    bool is_child = summary_is_child(summary);
    if (is_child)
        sql_run(store, "INSERT OR IGNORE INTO children VALUES (?, ?)", SQL_INT(id),
                SQL_INT(summary->parent_pid));
    else
        sql_run(store, "DELETE FROM children WHERE run = ?", SQL_INT(id));
    if (sqlite3_changes(store->db))
        sql_run(store, "UPDATE runs SET program = ? || ? WHERE id = ?", SQL_TEXT(summary->name),
                SQL_TEXT(is_child ? CHILD_SUFFIX : ""), SQL_INT(id));
}

/* A loop has the path that the run's latest summary gives it. */
static int64_t path_of(struct writer *writer, const struct listed_scope *scope)
{
    const struct summary *summary = writer->list->figures.summary;
    const struct stored_loop *loop =
        scope->row ? NULL : loops_find(&writer->loops, summary, scope->thread);
    return loop ? loop->path : sql_path_id(writer->store, scope_list_path(writer->list, scope));
}

static void write_unit(struct writer *writer, int64_t path, const struct listed_scope *scope)
{
    const struct listed_scope *unit = scope_list_unit(writer->list, scope);
    bool has_requests = writer->list->measures.requests != NO_INDEX;
    if (unit && (has_requests || scope->measure.exposure != EXPOSED_TO_NOTHING))
        sql_run(writer->store, "REPLACE INTO scope_units VALUES (?, ?, ?, ?)",
                SQL_INT(writer->age.run), SQL_INT(path), SQL_INT(path_of(writer, unit)),
                SQL_INT(scope->measure.exposure));
}

static void write_totals(struct writer *writer)
{
    struct histogram histogram = {0};
    struct text packed = {0};
    sql_run(writer->store, "DELETE FROM scope_units WHERE run = ?", SQL_INT(writer->age.run));
    ARRAY_FOR_EACH (scope, &writer->list->scopes) {
        const struct row_figures *figures = &scope->figures;
        int64_t path = path_of(writer, scope);
        write_unit(writer, path, scope);
        scope_list_histogram(writer->list, scope, &histogram);
        text_truncate(&packed, 0);
        histogram_pack(&histogram, &packed);
        or_die(!packed.failed);
        sql_run(writer->store,
                "REPLACE INTO scope_totals (run, path_id, idle, count, total_ms, self_ms,"
                " share_percent, frame_ms, half_cut_fps, avg_ms, min_ms, max_ms, p50_ms, p95_ms,"
                " p99_ms, histogram) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_INT(writer->age.run), SQL_INT(path), SQL_INT(scope->idle),
                SQL_REAL(figures->count), SQL_REAL(figures->total_ms), SQL_REAL(figures->self_ms),
                SQL_REAL(figures->share_percent), SQL_REAL(figures->frame_ms),
                SQL_REAL(figures->half_cut_fps), SQL_REAL(figures->avg_ms),
                SQL_REAL(figures->min_ms), SQL_REAL(figures->max_ms), SQL_REAL(figures->p50_ms),
                SQL_REAL(figures->p95_ms), SQL_REAL(figures->p99_ms),
                SQL_TEXT(histogram.total ? text_string(&packed) : NULL));
    }
    text_free(&packed);
}

static void write_gauge_ranges(struct writer *writer)
{
    ARRAY_FOR_EACH (gauge, &writer->list->figures.summary->gauges)
        if (!isnan(gauge->min))
            sql_run(writer->store, "REPLACE INTO gauge_ranges VALUES (?, ?, ?, ?)",
                    SQL_INT(writer->age.run), SQL_TEXT(gauge->name), SQL_REAL(gauge->min),
                    SQL_REAL(gauge->max));
}

static void write_counters(struct writer *writer, int64_t reading, const struct listed_scope *scope)
{
    struct store *store = writer->store;
    const struct row_figures *figures = &scope->figures;
    int64_t path = path_of(writer, scope);
    const struct listed_scope *unit = scope_list_unit(writer->list, scope);
    struct sql_value loop = SQL_NULL, frames = SQL_NULL, framed_ns = SQL_NULL;
    if (unit) {
        loop = SQL_INT(path_of(writer, unit));
        frames = sql_whole(scope->measure.cost.units);
        framed_ns = sql_whole(1e6 * scope->measure.cost.ms);
    }
    sql_run(store,
            "REPLACE INTO counters (reading, path_id, count, total_ns, self_ns, call_ns, loop,"
            " frames, framed_ns) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_INT(reading), SQL_INT(path), sql_whole(figures->count),
            sql_whole(1e6 * figures->total_ms), sql_whole(1e6 * figures->self_ms),
            sql_whole(1e6 * figures->calls_ms), loop, frames, framed_ns);
}

static void write_reading(struct writer *writer, const struct summary *summary, int64_t second)
{
    struct store *store = writer->store;
    sql_run(store, "INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, ?)", SQL_INT(writer->age.run),
            SQL_INT(second), SQL_INT(summary->sequence), SQL_INT(summary->uptime_ns),
            SQL_INT(summary->time_ms));
    int64_t reading = sqlite3_last_insert_rowid(store->db);
    ARRAY_FOR_EACH (scope, &writer->list->scopes)
        write_counters(writer, reading, scope);
    ARRAY_FOR_EACH (gauge, &summary->gauges)
        sql_run(store, "REPLACE INTO gauge_values VALUES (?, ?, ?)", SQL_INT(reading),
                SQL_INT(sql_path_id(store, gauge->name)), SQL_REAL(gauge->value));
}

/* If it is the run's latest, the list holds it already. */
static void write_summary(struct writer *writer, const struct heard_summary *heard, bool is_latest)
{
    struct store *store = writer->store;
    const struct summary *summary = heard->summary;
    int64_t second = run_second(uptime_ms(summary));
    bool as_reading = roll_up_admit(store, TABLE_READINGS, &writer->age, second, summary->sequence);
    if (as_reading && !is_latest)
        scope_list_fill(writer->list, summary);
    if (as_reading)
        write_reading(writer, summary, second);
    if (is_latest) {
        write_totals(writer);
        write_gauge_ranges(writer);
        functions_store(store, writer->age.run, summary);
    }
    if (roll_up_admit(store, TABLE_SUMMARIES, &writer->age, second, summary->sequence))
        sql_run(store, "INSERT INTO summaries VALUES (NULL, ?, ?, ?, ?)", SQL_INT(writer->age.run),
                SQL_INT(second), SQL_INT(summary->sequence), SQL_TEXT(heard->json));
    slow_frames_store(&writer->slow_frames, summary);
}

struct written_run run_write(struct store *store, const struct heard_summary *heard, size_t count,
                             struct scope_list *scratch)
{
    int64_t id = find_or_add_run(store, heard[count - 1].summary);
    int64_t former_second = run_age_load(store, id).last_second;
    bool advanced = update_run(store, id, heard), renamed = false;
    if (advanced) {
        write_program(store, id, heard->summary);
        scope_list_fill(scratch, heard->summary);
        renamed = loops_write(store, id, scratch);
    }
    struct writer writer = {store, run_age_load(store, id), scratch, loops_load(store, id), {0}};
    writer.slow_frames = (struct slow_frame_writer){store, &writer.age, .loops = &writer.loops};

    int changes = sqlite3_total_changes(store->db);
    for (size_t i = 0; i < count; i++)
        write_summary(&writer, &heard[i], advanced && i == 0);
    slow_frame_writer_free(&writer.slow_frames);
    loops_free(&writer.loops);

    /* The id staggers runs that started together. */
    bool due =
        (former_second + id) / RUN_AGE_STEP_S != (writer.age.last_second + id) / RUN_AGE_STEP_S;
    if (due || (advanced ? heard->summary->last : sqlite3_total_changes(store->db) != changes))
        roll_up_run(store, &writer.age);
    return (struct written_run){id, renamed};
}
