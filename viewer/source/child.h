/* A child process that moves summaries. Its standard input and output are one socket, and its
 * standard error is read a line at a time. It never outlives profview. */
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
    int data, errors; /* non-blocking; `errors` is -1 once it has ended */
    struct text error_text;
    size_t error_taken;
};

/* Only an `interactive` child may use the terminal, and gets its signals. False with errno set. */
bool child_start(struct child *child, const char *program, const char *const *arguments,
                 bool interactive);

/* The next line of its standard error, valid until the next call; NULL if there is none yet. Works
 * after child_reap. */
const char *child_next_error(struct child *child);

/* Gives it that long to end by itself, then kills it. Returns its status, as waitpid does. */
int child_reap(struct child *child, int patience_ms);

/* Ends it, if it runs. */
void child_free(struct child *child);
