/* How the files of this folder talk to SQLite. Users' text only ever goes in as a bound value. */
#pragma once

#include "protocol/containers/map.h"
#include "protocol/containers/text.h"
#include "viewer/store/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *db;
    struct text path, error;
    ARRAY(sqlite3_stmt *) statements;
    struct map statement_indexes; /* by the address of the SQL, which is a constant */
    struct map path_ids;          /* by the hash of the path */
    bool (*keep_waiting)(void *context, int64_t waited_ms);
    void *waiting_context;
};

/* A zeroed one is NULL; so is a NULL string, and NaN. */
struct sql_value {
    int type;
    int64_t integer;
    double real;
    const char *text;
};

#define SQL_NULL ((struct sql_value){0})
#define SQL_INT(value) ((struct sql_value){SQLITE_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((struct sql_value){SQLITE_FLOAT, .real = (value)})
#define SQL_MS(ns) SQL_REAL((double)(ns) / 1e6)
#define SQL_TEXT(value) ((struct sql_value){SQLITE_TEXT, .text = (value)})

/* Starts a statement with its parameters, whose text must last until its rows have been read. */
#define sql_query(store, sql, ...) \
    sql_start(store, sql, (const struct sql_value[]){SQL_NULL, __VA_ARGS__} + 1)

/* Runs a statement that gives no rows. */
#define sql_run(store, ...) ((void)sql_row(store, sql_query(store, __VA_ARGS__)))

/* The first column of a statement's first row, or 0. */
#define sql_integer(store, ...) sql_first_integer(store, sql_query(store, __VA_ARGS__))

sqlite3_stmt *sql_start(struct store *store, const char *sql, const struct sql_value *values);
int64_t sql_first_integer(struct store *store, sqlite3_stmt *statement);

/* Steps to the next row. A caller that stops before the last must reset the statement. */
bool sql_row(struct store *store, sqlite3_stmt *statement);

/* NULL reads as NaN, and as "". */
double sql_real(sqlite3_stmt *row, int column);
const char *sql_text(sqlite3_stmt *row, int column);

/* Of a column in milliseconds. NULL reads as 0. */
uint64_t sql_ns(sqlite3_stmt *row, int column);

/* Runs several statements. */
void sql_script(struct store *store, const char *sql);

/* The path's row in `paths`, added if need be. */
int64_t sql_path_id(struct store *store, const char *path);

/* Notes why the store cannot go on, unless it has failed before. */
void sql_fail(struct store *store, const char *format, ...) __attribute__((format(printf, 2, 3)));
void sql_fail_as_sqlite_says(struct store *store);

/* In the file's header, these say that it is ours, and which tables it has. */
#define SCHEMA_APPLICATION_ID 1347571526 /* "PROF" */
#define SCHEMA_VERSION 2

/* Makes the tables and views of version 1 in an empty database. */
extern const char schema_sql[];

/* Adds what came after `version`, in the caller's transaction. A reader's file stays as it is. */
void schema_migrate(struct store *store, int64_t version, enum store_access access);
