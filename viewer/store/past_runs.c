/* Finds recorded runs, and reads their summaries back. */
#include "viewer/store/past_runs.h"

#include "protocol/codec.h"
#include "viewer/base/or_die.h"
#include "viewer/model/fleet.h"
#include "viewer/store/slow_frames.h"

#include <fnmatch.h>
#include <inttypes.h>

const struct run_filter any_run = {.since_ms = INT64_MIN, .until_ms = INT64_MAX};

/* A name that holds a bracket or a backslash still matches itself. */
static bool matches(const char *pattern, const char *name)
{
    return !pattern || strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool program_matches(const char *pattern, const char *program, bool is_child)
{
    if (matches(pattern, program))
        return true;
    if (!is_child || strlen(program) < strlen(CHILD_SUFFIX))
        return false;
    char *parent = or_die(strndup(program, strlen(program) - strlen(CHILD_SUFFIX)));
    bool matched = matches(pattern, parent);
    free(parent);
    return matched;
}

static char *column_copy(sqlite3_stmt *row, int column)
{
    return or_die(strdup(sql_text(row, column)));
}

/* A recorder that was killed has left its runs marked as running. */
#define SELECT_RUNS(condition)                                                                 \
    "SELECT id, uid, program, host, build,"                                                    \
    " CASE WHEN state IN ('running', 'stalled') AND abs(heard_ms / 1000 - strftime('%s')) > 5" \
    " THEN 'unknown' ELSE state END,"                                                          \
    " pid, started_ms, ended_ms, uptime_ms, slow_frames, id IN (SELECT run FROM children),"    \
    " kind = 'request', threads, per_second, length_p99_ms, length_max_ms,"                    \
    " frames, fps, uncapped_fps, work_ms, p99_work_ms, worst_work_ms"                          \
    " FROM runs LEFT JOIN loops ON run = id AND headline"                                      \
    " WHERE " condition " ORDER BY started_ms, id"

static run_group read_runs(struct store *store, sqlite3_stmt *row, const struct run_filter *filter)
{
    run_group runs = {0};
    while (sql_row(store, row)) {
        bool is_child = sqlite3_column_int(row, 11);
        if (!program_matches(filter->program, sql_text(row, 2), is_child) ||
            !matches(filter->host, sql_text(row, 3)) || !matches(filter->build, sql_text(row, 4)))
            continue;
        struct past_run *run = or_die(malloc(sizeof *run));
        *or_die(array_push(&runs)) = run;
        *run = (struct past_run){
            .id = sqlite3_column_int64(row, 0),
            .uid = column_copy(row, 1),
            .program = column_copy(row, 2),
            .host = column_copy(row, 3),
            .build = column_copy(row, 4),
            .state = column_copy(row, 5),
            .pid = sqlite3_column_int64(row, 6),
            .started_ms = sqlite3_column_int64(row, 7),
            .ended_ms = sqlite3_column_int64(row, 8),
            .uptime_ms = sql_real(row, 9),
            .slow_frames = sql_real(row, 10),
            .is_child = is_child,
            .serves = sqlite3_column_int(row, 12),
            .threads = sql_real(row, 13),
            .loop.per_second = sql_real(row, 14),
            .loop.frame_p99_ms = sql_real(row, 15),
            .loop.frame_max_ms = sql_real(row, 16),
            .loop.frames = sql_real(row, 17),
            .loop.fps = sql_real(row, 18),
            .loop.uncapped_fps = sql_real(row, 19),
            .loop.work_ms = sql_real(row, 20),
            .loop.p99_ms = sql_real(row, 21),
            .loop.worst_ms = sql_real(row, 22),
        };
    }
    return runs;
}

run_group past_runs_find(struct store *store, const struct run_filter *filter)
{
    sqlite3_stmt *row = sql_query(
        store,
        SELECT_RUNS("(?1 IS NULL OR id = ?1 OR uid = ?1) AND ended_ms >= ?2 AND started_ms < ?3"),
        SQL_TEXT(filter->run), SQL_INT(filter->since_ms), SQL_INT(filter->until_ms));
    return read_runs(store, row, filter);
}

run_group past_runs_latest(struct store *store, const char *program, int64_t most)
{
    sqlite3_stmt *row = sql_query(
        store,
        SELECT_RUNS("id IN (SELECT id FROM runs WHERE program = ? ORDER BY heard_ms DESC LIMIT ?)"),
        SQL_TEXT(program), SQL_INT(most));
    return read_runs(store, row, &any_run);
}

void past_runs_free(run_group *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        struct past_run *run = (struct past_run *)runs->items[i];
        free(run->uid);
        free(run->program);
        free(run->host);
        free(run->build);
        free(run->state);
        free(run);
    }
    array_free(runs);
}

static bool has_state(const struct past_run *run, enum process_state state)
{
    return strcmp(run->state, process_state_name(state)) == 0;
}

bool past_run_is_live(const struct past_run *run)
{
    return has_state(run, PROCESS_RUNNING) || has_state(run, PROCESS_STALLED);
}

bool past_run_has_ended(const struct past_run *run)
{
    return has_state(run, PROCESS_EXITED) || has_state(run, PROCESS_GONE);
}

static struct summary *decode_latest(struct store *store, int64_t run, const char *json)
{
    struct text error = {0};
    struct summary *summary = summary_decode(json, strlen(json), &error);
    if (summary)
        slow_frames_restore(store, run, summary);
    else
        sql_fail(store, "the summary of run %" PRId64 " is damaged: %s", run, text_string(&error));
    text_free(&error);
    return summary;
}

struct summary *past_run_summary(struct store *store, int64_t run)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT json FROM summaries WHERE run = ? ORDER BY second DESC LIMIT 1",
                  SQL_INT(run));
    struct summary *summary =
        decode_latest(store, run, sql_row(store, row) ? sql_text(row, 0) : "");
    sqlite3_reset(row);
    return summary;
}

static void replay_latest(struct store *store, int64_t run, const char *as_sent,
                          void (*take)(void *context, const char *json), void *context)
{
    struct summary *summary = decode_latest(store, run, as_sent);
    if (!summary)
        return;
    struct text json = {0};
    or_die(summary_encode(summary, &json));
    take(context, text_length(&json) <= SUMMARY_MAX_BYTES ? text_string(&json) : as_sent);
    text_free(&json);
    summary_free(summary);
}

void past_run_replay(struct store *store, int64_t run,
                     void (*take)(void *context, const char *json), void *context)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT json, second = (SELECT max(second) FROM summaries"
                                  " WHERE run = ?1) FROM summaries WHERE run = ?1 ORDER BY second",
                                  SQL_INT(run));
    while (sql_row(store, row)) {
        if (sqlite3_column_int(row, 1))
            replay_latest(store, run, sql_text(row, 0), take, context);
        else
            take(context, sql_text(row, 0));
    }
}
