/* Stores slow frames. */
#include "viewer/store/slow_frames.h"

#include "viewer/base/or_die.h"
#include "viewer/model/names.h"
#include "viewer/store/frame_details.h"

int64_t slow_frame_find(struct store *store, int64_t run, uint64_t number)
{
    return sql_integer(store, "SELECT id FROM slow_frames WHERE run = ? AND number = ?",
                       SQL_INT(run), SQL_INT(number));
}

/* Frames that are stored meanwhile only raise it, so roll-up may still drop some. */
static struct slow_rank least_kept(struct slow_frame_writer *writer)
{
    if (writer->knows_least)
        return writer->least;
    writer->knows_least = true;
    writer->least = (struct slow_rank){true, -1, 0};
    sqlite3_stmt *row =
        sql_query(writer->store,
                  "SELECT disturbed, " SLOW_MS ", number" WORST_FRAMES_FIRST " LIMIT 1 OFFSET ?2",
                  SQL_INT(writer->age->run), SQL_INT(ROLL_UP_WORST_FRAMES - 1));
    while (sql_row(writer->store, row))
        writer->least = (struct slow_rank){sqlite3_column_int(row, 0), sql_real(row, 1),
                                           (uint64_t)sqlite3_column_int64(row, 2)};
    return writer->least;
}

static bool is_wanted(struct slow_frame_writer *writer, const struct summary_slow_frame *frame)
{
    if ((double)frame->uptime_ns / 1e9 >= (double)(writer->age->now_second - ROLL_UP_FIRST_AGE_S))
        return true;
    struct slow_rank least = least_kept(writer);
    double ms = (double)slow_frame_ns(frame) / 1e6;
    if (slow_frame_is_disturbed(frame) != least.disturbed)
        return least.disturbed;
    return ms > least.ms || (ms == least.ms && frame->id < least.number);
}

static void store_scopes(struct store *store, int64_t id, const struct summary *summary,
                         const struct summary_slow_frame *frame)
{
    struct text path = {0};
    ARRAY_FOR_EACH (blame, &frame->scopes) {
        struct sql_value rank = SQL_INT(blame - frame->scopes.items + 1);
        sql_run(store, "INSERT INTO slow_frame_scopes VALUES (?, ?, ?, ?, ?)", SQL_INT(id), rank,
                SQL_TEXT(path_string(summary, blame->path, &path)), SQL_MS(blame->self_ns),
                SQL_MS(blame->usual_ns));
        if (blame_role(blame) != ROLE_UNKNOWN)
            sql_run(store, "INSERT INTO slow_frame_roles VALUES (?, ?, ?, ?, ?, ?)", SQL_INT(id),
                    rank, SQL_TEXT(blame_role_name(blame)),
                    SQL_TEXT(summary->threads.items[blame->thread].name), SQL_INT(blame->count),
                    SQL_REAL(blame_counts(blame).usual_calls));
    }
    text_free(&path);
}

static int64_t store_frame(struct slow_frame_writer *writer, const struct summary *summary,
                           const struct summary_slow_frame *frame)
{
    struct store *store = writer->store;
    const struct summary_thread *thread = &summary->threads.items[frame->thread];
    const struct stored_loop *loop = loops_find(writer->loops, summary, frame->thread);
    sql_run(store, "INSERT INTO slow_frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_INT(writer->age->run), SQL_INT(frame->id),
            SQL_TEXT(loop ? loop->thread : thread->name), SQL_MS(frame->uptime_ns),
            SQL_MS(frame->work_ns), SQL_MS(frame->usual_work_ns), SQL_MS(frame->length_ns),
            SQL_MS(frame->cpu_ns));
    int64_t id = sqlite3_last_insert_rowid(store->db);

    struct text path = {0};
    sql_run(store, "INSERT INTO slow_frame_facts VALUES (?, ?, ?, ?, ?, ?)", SQL_INT(id),
            SQL_TEXT(thread->requests ? path_string(summary, frame->request, &path) : NULL),
            SQL_TEXT(slow_frame_reason(frame)), SQL_INT(slow_frame_is_disturbed(frame)),
            frame->usual_length_ns ? SQL_MS(frame->usual_length_ns) : SQL_NULL,
            SQL_INT(frame->only_worst));
    text_free(&path);
    store_scopes(store, id, summary, frame);
    ARRAY_FOR_EACH (tag, &frame->tags)
        sql_run(store, "INSERT OR IGNORE INTO slow_frame_tags VALUES (?, ?, ?)", SQL_INT(id),
                SQL_TEXT(summary->tags.items[*tag].key), SQL_TEXT(summary->tags.items[*tag].value));
    return id;
}

void slow_frames_store(struct slow_frame_writer *writer, const struct summary *summary)
{
    ARRAY_FOR_EACH (frame, &summary->slow_frames) {
        const uint64_t *had_detail = map_find(&writer->seen, frame->id);
        if (had_detail && (*had_detail || !frame->detail.lanes.count))
            continue;
        or_die(map_put(&writer->seen, frame->id, frame->detail.lanes.count));
        int64_t id = slow_frame_find(writer->store, writer->age->run, frame->id);
        if (!id && is_wanted(writer, frame))
            id = store_frame(writer, summary, frame);
        if (id)
            frame_detail_store(writer->store, id, &frame->detail);
    }
}

void slow_frame_writer_free(struct slow_frame_writer *writer)
{
    map_free(&writer->seen);
}
