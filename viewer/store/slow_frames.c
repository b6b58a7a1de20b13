/* Stores slow frames, and puts them back into a summary. */
#include "viewer/store/slow_frames.h"

#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"

#include <math.h>

#define SQL_MS(ns) SQL_REAL((double)(ns) / 1e6)

static bool is_wanted(struct store *store, const struct run_age *age,
                      const struct summary_slow_frame *frame)
{
    if (sql_integer(store, "SELECT id FROM slow_frames WHERE run = ? AND number = ?",
                    SQL_INT(age->run), SQL_INT(frame->id)))
        return false;
    if ((double)frame->uptime_ns / 1e9 >= (double)(age->now_second - ROLL_UP_FIRST_AGE_S))
        return true;
    return !sql_integer(store,
                        "SELECT id FROM slow_frames WHERE run = ?1 AND work_ms >= ?2"
                        " AND (work_ms > ?2 OR number < ?3) LIMIT 1 OFFSET ?4 - 1",
                        SQL_INT(age->run), SQL_MS(frame->work_ns), SQL_INT(frame->id),
                        SQL_INT(ROLL_UP_WORST_FRAMES));
}

void slow_frame_store(struct store *store, const struct run_age *age, const struct summary *summary,
                      const struct summary_slow_frame *frame)
{
    if (!is_wanted(store, age, frame))
        return;
    sql_run(store, "INSERT INTO slow_frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_INT(age->run), SQL_INT(frame->id),
            SQL_TEXT(summary->threads.items[frame->thread].name), SQL_MS(frame->uptime_ns),
            SQL_MS(frame->work_ns), SQL_MS(frame->usual_work_ns), SQL_MS(frame->length_ns),
            SQL_MS(frame->cpu_ns));
    int64_t id = sqlite3_last_insert_rowid(store->db);

    struct text path = {0};
    ARRAY_FOR_EACH (blame, &frame->scopes)
        sql_run(store, "INSERT INTO slow_frame_scopes VALUES (?, ?, ?, ?, ?)", SQL_INT(id),
                SQL_INT(blame - frame->scopes.items + 1),
                SQL_TEXT(path_string(summary, blame->path, &path)), SQL_MS(blame->self_ns),
                SQL_MS(blame->usual_ns));
    text_free(&path);
    ARRAY_FOR_EACH (tag, &frame->tags)
        sql_run(store, "INSERT OR IGNORE INTO slow_frame_tags VALUES (?, ?, ?)", SQL_INT(id),
                SQL_TEXT(summary->tags.items[*tag].key), SQL_TEXT(summary->tags.items[*tag].value));
}

static uint64_t column_ns(sqlite3_stmt *row, int column)
{
    return (uint64_t)llround(sqlite3_column_double(row, column) * 1e6);
}

static uint32_t find_loop(const struct summary *summary, const char *name)
{
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (summary->threads.items[i].marks_frames &&
            strcmp(summary->threads.items[i].name, name) == 0)
            return i;
    return NO_INDEX;
}

static uint32_t find_or_add_tag(struct summary *summary, const char *key, const char *value)
{
    ARRAY_FOR_EACH (tag, &summary->tags)
        if (strcmp(tag->key, key) == 0 && strcmp(tag->value, value) == 0)
            return (uint32_t)(tag - summary->tags.items);
    *or_die(array_push(&summary->tags)) = (struct summary_tag){
        or_die(summary_keep(summary, key)), or_die(summary_keep(summary, value)), false};
    return (uint32_t)summary->tags.count - 1;
}

/* From the hash of each whole path to its index. */
static struct map index_paths(const struct summary *summary)
{
    struct map indexes = {0};
    struct text path = {0};
    for (uint32_t i = 0; i < summary->paths.count; i++)
        or_die(map_put(&indexes, hash_text(0, path_string(summary, i, &path)), i));
    text_free(&path);
    return indexes;
}

static void restore_details(struct store *store, int64_t id, const struct map *paths,
                            struct summary *summary, struct summary_slow_frame *frame)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT path, self_ms, usual_ms FROM slow_frame_scopes WHERE slow_frame = ? ORDER BY rank",
        SQL_INT(id));
    while (sql_row(store, row)) {
        const uint64_t *path = map_find(paths, hash_text(0, sql_text(row, 0)));
        if (path)
            *or_die(array_push(&frame->scopes)) =
                (struct summary_blame){.path = (uint32_t)*path,
                                       .self_ns = column_ns(row, 1),
                                       .usual_ns = column_ns(row, 2)};
    }
    row = sql_query(store, "SELECT key, value FROM slow_frame_tags WHERE slow_frame = ?",
                    SQL_INT(id));
    while (sql_row(store, row))
        *or_die(array_push(&frame->tags)) =
            find_or_add_tag(summary, sql_text(row, 0), sql_text(row, 1));
}

static bool holds_frame(const struct summary *summary, uint64_t number)
{
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (frame->id == number)
            return true;
    return false;
}

static int frame_compare(const void *left, const void *right)
{
    const struct summary_slow_frame *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

void slow_frames_restore(struct store *store, int64_t run, struct summary *summary)
{
    struct map paths = index_paths(summary);
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT id, number, thread, uptime_ms, length_ms, work_ms, usual_ms, cpu_ms"
                  " FROM slow_frames WHERE run = ? ORDER BY work_ms DESC, number LIMIT ?",
                  SQL_INT(run), SQL_INT(ROLL_UP_WORST_FRAMES));
    while (sql_row(store, row)) {
        struct summary_slow_frame frame = {
            .id = (uint64_t)sqlite3_column_int64(row, 1),
            .thread = find_loop(summary, sql_text(row, 2)),
            .uptime_ns = column_ns(row, 3),
            .length_ns = column_ns(row, 4),
            .work_ns = column_ns(row, 5),
            .usual_work_ns = column_ns(row, 6),
            .cpu_ns = column_ns(row, 7),
        };
        if (frame.thread == NO_INDEX || holds_frame(summary, frame.id))
            continue;
        restore_details(store, sqlite3_column_int64(row, 0), &paths, summary, &frame);
        *or_die(array_push(&summary->slow_frames)) = frame;
    }
    array_sort(&summary->slow_frames, frame_compare);
    map_free(&paths);
}
