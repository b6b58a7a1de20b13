/* Writes a run's loops, and renames what was stored under their earlier names. */
#include "viewer/store/loops.h"

#include "viewer/base/or_die.h"
#include "viewer/store/sql.h"

#include <math.h>

#define OF_RUN " AND reading IN (SELECT id FROM readings WHERE run = ?1)"

stored_loops loops_load(struct store *store, int64_t run)
{
    stored_loops loops = {0};
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT id, thread, kind = 'request', start_ms"
                  " FROM loops JOIN paths USING (path) WHERE run = ? ORDER BY number",
                  SQL_INT(run));
    while (sql_row(store, row))
        *or_die(array_push(&loops)) =
            (struct stored_loop){sqlite3_column_int64(row, 0), or_die(strdup(sql_text(row, 1))),
                                 sqlite3_column_int(row, 2), sql_real(row, 3)};
    return loops;
}

void loops_free(stored_loops *loops)
{
    ARRAY_FOR_EACH (loop, loops)
        free(loop->thread);
    array_free(loops);
}

/* Of its first frame, since the run began. */
static double start_ms(const struct summary *summary, uint32_t thread)
{
    const struct summary_thread *loop = &summary->threads.items[thread];
    const struct frame_counters *frames = &loop->frames[SPAN_RUN];
    double active_ns = frames->active_ns > 0 ? frames->active_ns : frames->length_ns;
    return fmax((double)summary->uptime_ns - (double)loop->silent_ns - active_ns, 0) / 1e6;
}

/* Loops keep their order, but one is listed only once it has ended a frame, and may then come
 * before others. So while one list has loops to spare, a loop is passed over if the next started
 * nearer. */
const struct stored_loop *loops_find(const stored_loops *loops, const struct summary *summary,
                                     uint32_t thread)
{
    const struct stored_loop *stored = loops->items;
    size_t count = loops->count, next = count && stored->requests;
    if (loop_is_requests(summary, thread))
        return next ? stored : NULL;

    ARRAY(uint32_t) heard = {0};
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (loop_has_frames(summary, i))
            *or_die(array_push(&heard)) = i;
    const struct stored_loop *found = NULL;
    for (size_t i = 0; i < heard.count && next < count;) {
        double ms = start_ms(summary, heard.items[i]), gap_ms = fabs(ms - stored[next].start_ms);
        if (count - next > heard.count - i && fabs(ms - stored[next + 1].start_ms) < gap_ms) {
            next++;
        } else if (count - next < heard.count - i &&
                   fabs(start_ms(summary, heard.items[i + 1]) - stored[next].start_ms) < gap_ms) {
            i++;
        } else {
            found = heard.items[i++] == thread ? &stored[next] : found;
            next++;
        }
    }
    array_free(&heard);
    return found;
}

/* Of the scopes that go by this loop's frames, the one with the most work of its own; or NULL. */
static const struct listed_scope *main_scope(const struct scope_list *list, uint32_t thread)
{
    const struct listed_scope *most = NULL;
    ARRAY_FOR_EACH (scope, &list->scopes)
        if (scope->row && !scope->idle && scope->figures.count > 0 &&
            scope->measure.thread == thread &&
            (!most || scope->figures.self_ms > most->figures.self_ms))
            most = scope;
    return most;
}

/* The path of the loop of frames that ran it in that run; or 0. */
static int64_t loop_of_scope(struct store *store, int64_t run, const char *scope_path)
{
    return sql_integer(store,
                       "SELECT loop FROM counters WHERE path_id = ?2 AND reading ="
                       " (SELECT id FROM readings WHERE run = ?1 ORDER BY second DESC LIMIT 1)"
                       " AND loop IN (SELECT id FROM loops JOIN paths USING (path)"
                       "  WHERE run = ?1 AND kind = 'frame')",
                       SQL_INT(run), SQL_INT(sql_path_id(store, scope_path)));
}

/* By a loop's place in the list. */
typedef ARRAY(int64_t) loop_paths;

/* Which loop marks first may be chance, and that decides their paths. So if another loop leads than
 * in the program's run before, but each was there, they keep the paths that they had. */
static void keep_former_paths(struct store *store, int64_t run, struct scope_list *list,
                              loop_paths *paths)
{
    int64_t before = sql_integer(store,
                                 "SELECT max(id) FROM runs WHERE id < ?1 AND program ="
                                 " (SELECT program FROM runs WHERE id = ?1)",
                                 SQL_INT(run));
    int64_t leading = sql_path_id(store, FRAME_PATH);
    loop_paths former = {0};
    struct map seen = {0};
    bool all_found = true;
    for (size_t i = 0; i < paths->count && all_found; i++) {
        uint32_t thread = list->scopes.items[i].thread;
        const struct listed_scope *scope = main_scope(list, thread);
        int64_t path = loop_is_requests(list->figures.summary, thread) ? paths->items[i]
                       : scope ? loop_of_scope(store, before, scope_list_path(list, scope))
                               : 0;
        all_found = path && !map_find(&seen, (uint64_t)path);
        or_die(map_put(&seen, (uint64_t)path, true));
        *or_die(array_push(&former)) = path;
    }
    const uint32_t leader = list->of_thread.items[list->measures.leading];
    if (all_found && map_find(&seen, (uint64_t)leading) && former.items[leader] != leading)
        memcpy(paths->items, former.items, paths->count * sizeof *paths->items);
    array_free(&former);
    map_free(&seen);
}

static loop_paths choose_paths(struct store *store, int64_t run, struct scope_list *list)
{
    loop_paths paths = {0};
    size_t of_frames = 0;
    for (size_t i = 0; i < list->scopes.count && !list->scopes.items[i].row; i++) {
        const struct listed_scope *loop = &list->scopes.items[i];
        *or_die(array_push(&paths)) = sql_path_id(store, scope_list_path(list, loop));
        of_frames += loop_has_frames(list->figures.summary, loop->thread);
    }
    if (of_frames > 1 && loop_has_frames(list->figures.summary, list->measures.leading))
        keep_former_paths(store, run, list, &paths);
    return paths;
}

static void write_loop(struct store *store, int64_t run, const struct scope_list *list,
                       uint32_t thread, int64_t path)
{
    const struct summary *summary = list->figures.summary;
    const struct summary_thread *loop = &summary->threads.items[thread];
    struct loop_figures figures = loop_figures(summary, thread, SPAN_RUN);
    sql_run(store,
            "REPLACE INTO loops VALUES (?, ?, (SELECT path FROM paths WHERE id = ?),"
            " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_INT(run), SQL_INT(loop_number(summary, thread)), SQL_INT(path),
            SQL_TEXT(loop->name), SQL_TEXT(loop_noun(summary, thread)),
            SQL_INT(thread == list->measures.headline), SQL_INT(loop->paced),
            loop->members ? SQL_INT(loop->members) : SQL_NULL, SQL_REAL(start_ms(summary, thread)),
            SQL_REAL(figures.per_second), SQL_REAL(figures.frame_ms),
            SQL_REAL(figures.frame_p50_ms), SQL_REAL(figures.frame_p99_ms),
            SQL_REAL(figures.frame_p999_ms), SQL_REAL(figures.frame_max_ms));
}

/* Two loops may swap paths, so the new ids are negative until all have theirs. */
static void begin_rename(struct store *store, int64_t run, int64_t from, int64_t to)
{
    sql_run(store, "UPDATE counters SET path_id = -?3 WHERE path_id = ?2" OF_RUN, SQL_INT(run),
            SQL_INT(from), SQL_INT(to));
    sql_run(store, "UPDATE counters SET loop = -?3 WHERE loop = ?2" OF_RUN, SQL_INT(run),
            SQL_INT(from), SQL_INT(to));
    sql_run(store, "DELETE FROM scope_totals WHERE run = ? AND path_id = ?", SQL_INT(run),
            SQL_INT(from));
}

static void end_renames(struct store *store, int64_t run)
{
    sql_run(store, "UPDATE OR REPLACE counters SET path_id = -path_id WHERE path_id < 0" OF_RUN,
            SQL_INT(run));
    sql_run(store, "UPDATE counters SET loop = -loop WHERE loop < 0" OF_RUN, SQL_INT(run));
}

bool loops_write(struct store *store, int64_t run, struct scope_list *list)
{
    const struct summary *summary = list->figures.summary;
    stored_loops earlier = loops_load(store, run);
    sql_run(store, "DELETE FROM loops WHERE run = ?", SQL_INT(run));
    bool renamed = false;
    loop_paths paths = choose_paths(store, run, list);
    for (size_t i = 0; i < paths.count; i++) {
        const struct listed_scope *scope = &list->scopes.items[i];
        const struct stored_loop *was = loops_find(&earlier, summary, scope->thread);
        const char *name = summary->threads.items[scope->thread].name;
        int64_t path = paths.items[i];
        if (was && was->path != path) {
            begin_rename(store, run, was->path, path);
            renamed = true;
        }
        if (was && strcmp(was->thread, name) != 0)
            sql_run(store, "UPDATE slow_frames SET thread = ? WHERE run = ? AND thread = ?",
                    SQL_TEXT(name), SQL_INT(run), SQL_TEXT(was->thread));
        write_loop(store, run, list, scope->thread, path);
    }
    if (renamed)
        end_renames(store, run);
    loops_free(&earlier);
    array_free(&paths);
    return renamed;
}
