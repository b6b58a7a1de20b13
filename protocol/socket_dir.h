/* The private folder where subscribers bind their sockets and publishers find them. */
#pragma once

#include "protocol/containers/text.h"

#define SOCKET_SUFFIX ".sock"

/* The subscriber at NAME.sock asks a run to sample call stacks by making the empty file
 * NAME.sock.RUN.sample beside it. That holds while the file is there and the subscriber is alive.
 */
#define SAMPLE_SUFFIX ".sample"

/* A longer path does not fit a socket address, and makes nanomsg abort. */
enum {
    SOCKET_MAX_PATH = 107
};

/* Adds `setting`, the value of PROF_DIR; if that is NULL or empty, this user's default. */
void socket_dir_write(const char *setting, struct text *out);

/* NULL if the folder can be trusted; else why not, in words that follow its name. */
const char *socket_dir_distrust(const char *dir);
