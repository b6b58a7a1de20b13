/* The database of recorded runs. Once anything has failed, every later call does nothing, so a
 * caller checks store_error when it is done. */
#pragma once

#include <stdbool.h>

enum store_access {
    STORE_READ,  /* sees the database as it was when opened, whatever is recorded meanwhile */
    STORE_WRITE, /* creates it if need be, for this user alone */
};

struct store;

/* `path` is NULL for the default, under XDG_DATA_HOME. Never returns NULL. A file that is not ours,
 * or is newer than we are, is an error and stays untouched. */
struct store *store_open(const char *path, enum store_access access);
void store_close(struct store *store);

const char *store_path(const struct store *store);

/* The first failure, in one line that names the file; NULL if there was none. */
const char *store_error(const struct store *store);
