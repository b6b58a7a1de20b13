/* Stores the details of slow frames, and reads them back. */
#include "viewer/store/frame_details.h"

#include "viewer/base/or_die.h"
#include "viewer/store/sql.h"

#include <math.h>
#include <sys/param.h>

#define SQL_POSITION(item, array) SQL_INT((item) - (array).items + 1)

enum {
    MOST_FUNCTIONS = 128 /* the first are the cause's */
};

static void store_functions(struct store *store, int64_t id, const struct summary_detail *detail)
{
    for (size_t i = 0; i < detail->functions.count && i < MOST_FUNCTIONS; i++) {
        const struct summary_frame_function *function = &detail->functions.items[i];
        sql_run(store, "INSERT INTO slow_frame_functions VALUES (?, ?, ?, ?, ?, ?)", SQL_INT(id),
                SQL_INT(i + 1), SQL_INT(function->depth),
                SQL_TEXT(detail->names.items[function->name]), SQL_MS(function->total_ns),
                SQL_MS(function->self_ns));
    }
}

/* Roll-up leaves a frame its first lane, so a dropped timeline is not stored again. */
void frame_detail_store(struct store *store, int64_t id, const struct summary_detail *detail)
{
    if (!detail->lanes.count ||
        sql_integer(store, "SELECT 1 FROM slow_frame_lanes WHERE slow_frame = ?", SQL_INT(id)))
        return;
    ARRAY_FOR_EACH (note, &detail->notes)
        sql_run(store, "INSERT INTO slow_frame_notes VALUES (?, ?, ?)", SQL_INT(id),
                SQL_POSITION(note, detail->notes), SQL_TEXT(*note));
    ARRAY_FOR_EACH (gauge, &detail->gauges)
        sql_run(store, "INSERT INTO slow_frame_gauges VALUES (?, ?, ?, ?)", SQL_INT(id),
                SQL_POSITION(gauge, detail->gauges), SQL_TEXT(gauge->name), SQL_REAL(gauge->value));
    store_functions(store, id, detail);
    ARRAY_FOR_EACH (lane, &detail->lanes) {
        sql_run(store, "INSERT INTO slow_frame_lanes VALUES (?, ?, ?, ?)", SQL_INT(id),
                SQL_POSITION(lane, detail->lanes), SQL_TEXT(lane->name), SQL_INT(lane->tid));
        ARRAY_FOR_EACH (call, &lane->calls)
            sql_run(store, "INSERT INTO slow_frame_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    SQL_INT(id), SQL_POSITION(lane, detail->lanes), SQL_POSITION(call, lane->calls),
                    SQL_TEXT(detail->names.items[call->name]), SQL_INT(call->depth),
                    SQL_INT(call->start_ns), SQL_INT(call->length_ns), SQL_INT(call->count),
                    SQL_INT(call->idle));
    }
}

static const char *keep_column(struct summary *summary, sqlite3_stmt *row, int column)
{
    return or_die(summary_keep(summary, sql_text(row, column)));
}

static uint32_t find_or_add_name(struct summary *summary, struct summary_detail *detail,
                                 const char *name)
{
    for (uint32_t i = 0; i < detail->names.count; i++)
        if (strcmp(detail->names.items[i], name) == 0)
            return i;
    *or_die(array_push(&detail->names)) = or_die(summary_keep(summary, name));
    return (uint32_t)detail->names.count - 1;
}

static void restore_timeline(struct store *store, int64_t id, struct summary *summary,
                             struct summary_detail *detail)
{
    sqlite3_stmt *lanes = sql_query(
        store, "SELECT lane, name, tid FROM slow_frame_lanes WHERE slow_frame = ? ORDER BY lane",
        SQL_INT(id));
    while (sql_row(store, lanes)) {
        struct summary_lane *lane = or_die(array_push(&detail->lanes));
        lane->name = keep_column(summary, lanes, 1);
        lane->tid = (uint32_t)sqlite3_column_int64(lanes, 2);
        sqlite3_stmt *row = sql_query(
            store,
            "SELECT scope, depth, start_ns, length_ns, count, idle FROM slow_frame_calls"
            " WHERE slow_frame = ? AND lane = ? AND depth BETWEEN 0 AND ? ORDER BY position",
            SQL_INT(id), SQL_INT(sqlite3_column_int64(lanes, 0)), SQL_INT(SUMMARY_MAX_DEPTH - 1));
        while (sql_row(store, row))
            *or_die(array_push(&lane->calls)) = (struct summary_call){
                .name = find_or_add_name(summary, detail, sql_text(row, 0)),
                .depth = (uint32_t)sqlite3_column_int64(row, 1),
                .start_ns = (uint64_t)sqlite3_column_int64(row, 2),
                .length_ns = (uint64_t)sqlite3_column_int64(row, 3),
                .count = (uint64_t)sqlite3_column_int64(row, 4),
                .idle = sqlite3_column_int(row, 5) != 0,
            };
    }
}

/* Users may edit the table, but a tree must not skip a depth. */
static void restore_functions(struct store *store, int64_t id, struct summary *summary,
                              struct summary_detail *detail)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT name, depth, total_ms, self_ms FROM slow_frame_functions"
                                  " WHERE slow_frame = ? ORDER BY position LIMIT ?",
                                  SQL_INT(id), SQL_INT(MOST_FUNCTIONS));
    for (uint32_t most_depth = 0; sql_row(store, row);) {
        uint32_t depth = MIN((uint32_t)sqlite3_column_int64(row, 1), most_depth);
        *or_die(array_push(&detail->functions)) =
            (struct summary_frame_function){find_or_add_name(summary, detail, sql_text(row, 0)),
                                            depth, sql_ns(row, 2), sql_ns(row, 3)};
        most_depth = depth + 1;
    }
}

void frame_detail_restore(struct store *store, int64_t id, struct summary *summary,
                          struct summary_detail *detail)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT note FROM slow_frame_notes WHERE slow_frame = ? ORDER BY position",
                  SQL_INT(id));
    while (sql_row(store, row))
        *or_die(array_push(&detail->notes)) = keep_column(summary, row, 0);
    row = sql_query(
        store, "SELECT path, value FROM slow_frame_gauges WHERE slow_frame = ? ORDER BY position",
        SQL_INT(id));
    while (sql_row(store, row))
        *or_die(array_push(&detail->gauges)) =
            (struct summary_gauge){keep_column(summary, row, 0), sql_real(row, 1), NAN, NAN};
    restore_timeline(store, id, summary, detail);
    restore_functions(store, id, summary, detail);
}
