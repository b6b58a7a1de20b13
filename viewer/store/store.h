/* The database of recorded runs. Once anything has failed, every later call does nothing, so a
 * caller checks store_error when it is done. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    STORE_LOCK_WAIT_MS = 60000
};

enum store_access {
    STORE_READ,  /* sees the database as it was when opened, whatever is recorded meanwhile */
    STORE_WRITE, /* creates or migrates it if need be, for this user alone */
};

struct store;

/* `path` is NULL for the default, under XDG_DATA_HOME. Never returns NULL. A file that is not ours,
 * or is newer than we are, is an error and stays untouched. */
struct store *store_open(const char *path, enum store_access access);
void store_close(struct store *store);

/* Replaces the minute for which a writer waits for another's lock: `keep_waiting` is asked again
 * and again, with the time waited so far, in steps of 10 ms. */
void store_on_locked(struct store *store, bool (*keep_waiting)(void *context, int64_t waited_ms),
                     void *context);

const char *store_path(const struct store *store);

/* The first failure, in one line that names the file; NULL if there was none. */
const char *store_error(const struct store *store);
