/* A subscriber's socket in PROF_DIR, where this user's profiled programs find it. */
#pragma once

#include "protocol/socket_dir.h"

/* A zeroed one is not bound. */
struct local_socket {
    char path[SOCKET_MAX_PATH + 1];
    struct text sampled; /* the runs that have a file beside it, with a space after each */
};

/* Binds the nanomsg socket, at first and whenever its file has gone: cleaners of /tmp remove those
 * of long-running viewers. On failure it adds the cause to `error`. */
void local_socket_keep_bound(struct local_socket *local, int socket, const char *dir,
                             struct text *error);

/* Keeps a file that asks for sampling for each of these runs, and for no other. False, with errno
 * set, if that of a run which was not asked for before cannot be made. */
bool local_socket_sample(struct local_socket *local, const char *runs);

void local_socket_remove(struct local_socket *local);
