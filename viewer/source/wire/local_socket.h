/* A subscriber's socket in PROF_DIR, where this user's profiled programs find it. */
#pragma once

#include "protocol/socket_dir.h"

/* A zeroed one is not bound. */
struct local_socket {
    char path[SOCKET_MAX_PATH + 1];
};

/* Binds the nanomsg socket, at first and whenever its file has gone: cleaners of /tmp remove those
 * of long-running viewers. On failure it adds the cause to `error`. */
void local_socket_keep_bound(struct local_socket *local, int socket, const char *dir,
                             struct text *error);

void local_socket_remove(const struct local_socket *local);
