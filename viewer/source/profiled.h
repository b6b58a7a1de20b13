/* What /proc tells of the profiled programs on this machine. */
#pragma once

#include "protocol/containers/text.h"

#include <sys/types.h>

struct profiled {
    uint32_t pid;
    char name[16];
    uid_t uid;
    gid_t gid;
    struct text dir;      /* where it looks for viewers, as it sees the files */
    bool dir_is_set;      /* by PROF_DIR; false if we may not know */
    bool dir_is_private;  /* that path leads elsewhere for us */
    bool is_open;         /* its own user may enter /proc/PID/root */
    const char *obstacle; /* why it is not profiled after all, by preload_obstacle; or NULL */
};

/* Calls `take` for each process with a thread that has the library's name, and for each that
 * was started under `profview run` but could not be given the library. */
void profiled_list(void (*take)(void *context, const struct profiled *program), void *context);

/* Whether no process has this pid, or only a zombie whose parent has yet to wait for it. */
bool profiled_has_vanished(uint32_t pid);

/* Reads the whole of a small file, such as one in /proc. It is left empty on any failure. */
void profiled_read_file(struct text *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
