/* Prepared statements, their values and their failures. */
#include "viewer/store/sql.h"

#include "viewer/base/or_die.h"

#include <math.h>

void sql_fail(struct store *store, const char *format, ...)
{
    if (store_error(store))
        return;
    text_addf(&store->error, "%s: ", store_path(store));
    va_list arguments;
    va_start(arguments, format);
    text_vaddf_printable(&store->error, format, arguments);
    va_end(arguments);
    or_die(!store->error.failed);
}

void sql_fail_as_sqlite_says(struct store *store)
{
    int code = sqlite3_errcode(store->db), number = sqlite3_system_errno(store->db);
    if (code == SQLITE_BUSY)
        sql_fail(store, "another program keeps it locked");
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number)
        sql_fail(store, "%s (%s)", sqlite3_errmsg(store->db), strerror(number));
    else
        sql_fail(store, "%s", sqlite3_errmsg(store->db));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    const uint64_t *index = map_find(&store->statement_indexes, (uintptr_t)sql);
    if (index)
        return store->statements.items[*index];
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)) {
        sql_fail_as_sqlite_says(store);
        return NULL;
    }
    or_die(map_put(&store->statement_indexes, (uintptr_t)sql, store->statements.count));
    return *or_die(array_push(&store->statements)) = statement;
}

static int bind_value(sqlite3_stmt *statement, int number, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, number, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, number, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, number, value->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, number);
    }
}

sqlite3_stmt *sql_start(struct store *store, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *statement = store_error(store) ? NULL : prepare(store, sql);
    for (int i = 0, count = sqlite3_bind_parameter_count(statement); i < count; i++)
        if (bind_value(statement, i + 1, &values[i]) != SQLITE_OK)
            sql_fail_as_sqlite_says(store);
    return statement;
}

bool sql_row(struct store *store, sqlite3_stmt *statement)
{
    int result = store_error(store) ? SQLITE_DONE : sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        sql_fail_as_sqlite_says(store);
    sqlite3_reset(statement);
    return false;
}

int64_t sql_first_integer(struct store *store, sqlite3_stmt *statement)
{
    int64_t integer = sql_row(store, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return integer;
}

double sql_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

uint64_t sql_ns(sqlite3_stmt *row, int column)
{
    return (uint64_t)llround(sqlite3_column_double(row, column) * 1e6);
}

const char *sql_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

void sql_script(struct store *store, const char *sql)
{
    if (!store_error(store) && sqlite3_exec(store->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        sql_fail_as_sqlite_says(store);
}

int64_t sql_path_id(struct store *store, const char *path)
{
    uint64_t key = hash_text(0, path);
    const uint64_t *known = map_find(&store->path_ids, key);
    if (known)
        return (int64_t)*known;
    sql_run(store, "INSERT OR IGNORE INTO paths (path) VALUES (?)", SQL_TEXT(path));
    int64_t id = sql_integer(store, "SELECT id FROM paths WHERE path = ?", SQL_TEXT(path));
    or_die(map_put(&store->path_ids, key, (uint64_t)id));
    return id;
}
