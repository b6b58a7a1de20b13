/* A program that carries summaries for us. Its standard input and output are one socket, and what
 * it says on standard error comes back as notes, a line each. It never outlives profview. */
#pragma once

#include "protocol/containers/text.h"

#include <sys/types.h>

/* The exit status of a program that could not be run. */
enum {
    CHILD_NOT_RUN = 121
};

/* A zeroed one is not running. */
struct child {
    pid_t pid;
    int data, notes; /* non-blocking; `notes` is -1 once it has ended */
    struct text heard;
    size_t heard_taken;
};

/* Only an `attended` child may use the terminal, or gets its signals. False with errno set. */
bool child_start(struct child *child, const char *program, const char *const *arguments,
                 bool attended);

/* The next note, valid until the next call; NULL if there is none yet. Works after child_reap. */
const char *child_note(struct child *child);

/* Gives it that long to end by itself, then kills it. Returns its status, as waitpid does. */
int child_reap(struct child *child, int patience_ms);

/* Ends it, if it runs. */
void child_free(struct child *child);
