/* Opens the database: finds or makes its file, and refuses one that is not for us. */
#include "viewer/store/store.h"

#include "viewer/base/or_die.h"
#include "viewer/store/sql.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_POLL_MS = 10
};

/* The start of every SQLite file. Numbers are big-endian. */
struct file_header {
    char magic[16], other[44];
    uint32_t user_version, vacuum_mode, application_id;
};

const char *store_path(const struct store *store)
{
    return text_string(&store->path);
}

const char *store_error(const struct store *store)
{
    return text_length(&store->error) ? text_string(&store->error) : NULL;
}

static void choose_default_path(struct store *store)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data == '/')
        text_addf(&store->path, "%s/profview/history.db", data);
    else if (home && *home)
        text_addf(&store->path, "%s/.local/share/profview/history.db", home);
    else
        text_add(&store->error, "neither XDG_DATA_HOME nor HOME is set: name a database with --db");
}

/* A failure here shows when the file is opened. */
static void make_folders(const char *path)
{
    char *folder = or_die(strdup(path));
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    free(folder);
}

static void check_id_and_version(struct store *store, int64_t application_id, int64_t version)
{
    if (application_id != SCHEMA_APPLICATION_ID || version < 1)
        sql_fail(store, "not a profview database; it was left as it is");
    else if (version > SCHEMA_VERSION)
        sql_fail(store,
                 "written by a newer profview (database version %" PRId64 "; this one knows %d)",
                 version, SCHEMA_VERSION);
}

/* SQLite would repair or checkpoint another program's database on opening it, so look first. */
static void check_file(struct store *store, enum store_access access)
{
    int flags = access == STORE_WRITE ? O_RDWR | O_CREAT : O_RDONLY;
    int file = open(store_path(store), flags | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file < 0) {
        if (errno == ENOENT && access == STORE_READ)
            sql_fail(store, "no such database; `profview record` makes one");
        sql_fail(store, "%s", strerror(errno));
        return;
    }
    struct stat status;
    struct file_header header = {0};
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        sql_fail(store, "not a regular file, so no database");
    } else if (read(file, &header, sizeof header) != 0) {
        bool is_sqlite = memcmp(header.magic, "SQLite format 3", sizeof header.magic) == 0;
        check_id_and_version(store, is_sqlite ? ntohl(header.application_id) : 0,
                             ntohl(header.user_version));
    }
    close(file);
}

static void open_connection(struct store *store)
{
    /* To SQLite, some relative names are URIs or mean no file at all. */
    struct text name = {0};
    text_addf(&name, "%s%s", *store_path(store) == '/' ? "" : "./", store_path(store));
    or_die(!name.failed);
    /* A reader opens it writable too, where it may, or it could not remove the log after itself. */
    if (sqlite3_open_v2(text_string(&name), &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        sql_fail_as_sqlite_says(store);
    text_free(&name);
    sqlite3_busy_timeout(or_die(store->db), STORE_LOCK_WAIT_MS);
}

static void create_schema(struct store *store)
{
    char *pragmas = or_die(sqlite3_mprintf("PRAGMA application_id = %d; PRAGMA user_version = 1",
                                           SCHEMA_APPLICATION_ID));
    sql_script(store, pragmas);
    sql_script(store, schema_sql);
    sqlite3_free(pragmas);
}

/* The header may lag behind the log, so the id and version are checked again before any write. */
static void check_or_create_schema(struct store *store, enum store_access access)
{
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_script(store, "PRAGMA temp_store = MEMORY");
    sql_script(store, access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
    if (sql_integer(store, "SELECT count(*) FROM sqlite_master") > 0)
        check_id_and_version(store, sql_integer(store, "PRAGMA application_id"),
                             sql_integer(store, "PRAGMA user_version"));
    else if (access == STORE_WRITE)
        create_schema(store);
    else
        sql_fail(store, "nothing has been recorded in it yet");
    if (!store_error(store))
        schema_migrate(store, sql_integer(store, "PRAGMA user_version"), access);
    if (access == STORE_READ)
        sql_script(store, "PRAGMA query_only = 1");
    if (!store_error(store))
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}

static void start_writing(struct store *store)
{
    /* A commit before there is a log puts our id and version in the file's header. */
    sql_script(store, "COMMIT");
    if (store_error(store))
        return;
    /* This one statement gives up at once when another recorder is also starting. */
    for (int waited_ms = 0; waited_ms < STORE_LOCK_WAIT_MS;
         waited_ms += sqlite3_sleep(LOCK_POLL_MS))
        if (sqlite3_exec(store->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL) != SQLITE_BUSY)
            break;
    sql_script(store, "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432;"
                      "PRAGMA secure_delete = FAST");
}

struct store *store_open(const char *path, enum store_access access)
{
    struct store *store = or_die(calloc(1, sizeof *store));
    if (path && !*path)
        text_add(&store->error, "--db needs the name of a file");
    else if (path)
        text_add(&store->path, path);
    else
        choose_default_path(store);
    if (store_error(store))
        return store;
    if (!path && access == STORE_WRITE)
        make_folders(store_path(store));

    check_file(store, access);
    if (store_error(store))
        return store;
    open_connection(store);
    check_or_create_schema(store, access);
    if (access == STORE_WRITE)
        start_writing(store);
    return store;
}

static int wait_for_lock(void *context, int tries)
{
    const struct store *store = context;
    sqlite3_sleep(LOCK_POLL_MS);
    return store->keep_waiting(store->waiting_context, (int64_t)tries * LOCK_POLL_MS);
}

void store_on_locked(struct store *store, bool (*keep_waiting)(void *context, int64_t waited_ms),
                     void *context)
{
    store->keep_waiting = keep_waiting;
    store->waiting_context = context;
    sqlite3_busy_handler(store->db, wait_for_lock, store);
}

void store_close(struct store *store)
{
    ARRAY_FOR_EACH (statement, &store->statements)
        sqlite3_finalize(*statement);
    sqlite3_close(store->db);
    array_free(&store->statements);
    map_free(&store->statement_indexes);
    map_free(&store->path_ids);
    text_free(&store->path);
    text_free(&store->error);
    free(store);
}
