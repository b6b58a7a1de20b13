/* Makes users' names fit, without making two of them one. A name that has to be changed gets a hash
 * of the whole original at its end, as in "Caf\uFFFD#1a2b3c4d". Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    NAME_HASH_LENGTH = sizeof "#1a2b3c4d" - 1
};

/* Writes NAME_HASH_LENGTH bytes, and a NUL. */
void name_write_hash(char *out, const char *name, size_t length);

/* Both return whether the copy is the name unchanged. This one cuts it between two characters. */
bool name_cut(char *copy, size_t size, const char *name);

/* This one also puts U+FFFD for each byte that is not UTF-8. */
bool name_clean(char *copy, size_t size, const char *name);

/* In place: "worker-12" has the stem "worker-*". */
void name_to_stem(char *name);
