/* Puts stored slow frames back into a summary. */
#include "viewer/store/slow_frames.h"

#include "viewer/base/or_die.h"
#include "viewer/model/names.h"
#include "viewer/store/frame_details.h"

#include <math.h>

static uint32_t find_loop(const struct summary *summary, const char *name, bool of_requests)
{
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        const struct summary_thread *thread = &summary->threads.items[i];
        if (thread->marks_frames && thread->requests == of_requests &&
            strcmp(thread->name, name) == 0)
            return i;
    }
    return NO_INDEX;
}

/* A group's name may have changed since, as from "worker-1" to "worker-*". */
static uint32_t find_or_add_thread(struct summary *summary, const char *name)
{
    uint32_t alike = NO_INDEX;
    for (uint32_t i = 0; i < summary->threads.count; i++) {
        if (strcmp(summary->threads.items[i].name, name) == 0)
            return i;
        if (thread_name_key(summary->threads.items[i].name) == thread_name_key(name))
            alike = i;
    }
    if (alike != NO_INDEX)
        return alike;
    or_die(array_push(&summary->threads))->name = or_die(summary_keep(summary, name));
    return (uint32_t)summary->threads.count - 1;
}

static enum blame_role role_named(const char *name)
{
    for (enum blame_role role = ROLE_UNKNOWN + 1; role < ROLE_COUNT; role++)
        if (strcmp(blame_role_name(&(struct summary_blame){.role = role}), name) == 0)
            return role;
    return ROLE_UNKNOWN;
}

static enum off_cpu_reason reason_named(const char *name)
{
    for (enum off_cpu_reason reason = REASON_UNKNOWN + 1; reason < REASON_COUNT; reason++)
        if (strcmp(slow_frame_reason(&(struct summary_slow_frame){.reason = reason}), name) == 0)
            return reason;
    return REASON_UNKNOWN;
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

static void restore_scopes_and_tags(struct store *store, int64_t id, const struct map *paths,
                                    struct summary *summary, struct summary_slow_frame *frame)
{
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT path, self_ms, usual_ms, role, on_thread, count, usual_count"
                  " FROM slow_frame_scopes LEFT JOIN slow_frame_roles"
                  " USING (slow_frame, rank) WHERE slow_frame = ? ORDER BY rank",
                  SQL_INT(id));
    while (sql_row(store, row)) {
        const uint64_t *path = map_find(paths, hash_text(0, sql_text(row, 0)));
        enum blame_role role = role_named(sql_text(row, 3));
        if (path)
            *or_die(array_push(&frame->scopes)) = (struct summary_blame){
                .path = (uint32_t)*path,
                .self_ns = sql_ns(row, 1),
                .usual_ns = sql_ns(row, 2),
                .role = role,
                .thread = role == ROLE_UNKNOWN ? 0 : find_or_add_thread(summary, sql_text(row, 4)),
                .count = (uint64_t)sqlite3_column_int64(row, 5),
                .usual_count = (uint64_t)llround(100 * sqlite3_column_double(row, 6)),
            };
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

static int oldest_first(const void *left, const void *right)
{
    const struct summary_slow_frame *a = left, *b = right;
    if (a->uptime_ns != b->uptime_ns)
        return a->uptime_ns < b->uptime_ns ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

void slow_frames_restore(struct store *store, int64_t run, struct summary *summary)
{
    struct map paths = index_paths(summary);
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT id, number, thread, uptime_ms, length_ms, work_ms, usual_ms, cpu_ms,"
                  " request, reason, usual_length_ms, only_worst" WORST_FRAMES_FIRST " LIMIT ?2",
                  SQL_INT(run), SQL_INT(ROLL_UP_WORST_FRAMES));
    while (sql_row(store, row)) {
        const uint64_t *request = map_find(&paths, hash_text(0, sql_text(row, 8)));
        struct summary_slow_frame frame = {
            .id = (uint64_t)sqlite3_column_int64(row, 1),
            .thread = find_loop(summary, sql_text(row, 2), request != NULL),
            .uptime_ns = sql_ns(row, 3),
            .length_ns = sql_ns(row, 4),
            .work_ns = sql_ns(row, 5),
            .usual_work_ns = sql_ns(row, 6),
            .cpu_ns = sql_ns(row, 7),
            .request = request ? (uint32_t)*request : 0,
            .reason = reason_named(sql_text(row, 9)),
            .usual_length_ns = sql_ns(row, 10),
            .only_worst = sqlite3_column_int(row, 11),
        };
        if (frame.thread == NO_INDEX || holds_frame(summary, frame.id))
            continue;
        restore_scopes_and_tags(store, sqlite3_column_int64(row, 0), &paths, summary, &frame);
        *or_die(array_push(&summary->slow_frames)) = frame;
    }
    ARRAY_FOR_EACH (frame, &summary->slow_frames)
        if (!frame->detail.lanes.count)
            frame_detail_restore(store, slow_frame_find(store, run, frame->id), summary,
                                 &frame->detail);
    array_sort(&summary->slow_frames, oldest_first);
    map_free(&paths);
}
