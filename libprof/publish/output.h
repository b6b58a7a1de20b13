/* PROF_OUTPUT: summaries appended to a file or pipe, without ever waiting long for it. */
#pragma once

#include "protocol/containers/text.h"

#include <limits.h>
#include <sys/stat.h>

struct output {
    char path[PATH_MAX + 64]; /* empty without PROF_OUTPUT */
    struct stat root;         /* the folder that was / at the start */
    int file;
    struct stat identity;
    struct text rest; /* of a line that did not go out whole; it goes before any other */
};

void output_start(struct output *output);

/* Whether there is a file to write to. It opens the path again if it could not before, or if the
 * file has been moved away, as by log rotation. */
bool output_ready(struct output *output);

/* Gives up when a pipe's reader takes nothing for `patience_ms`, and, unless the line is the last,
 * also after that long in all. A line is dropped if an earlier one is stuck: the next has all its
 * totals. */
void output_append(struct output *output, const struct text *line, unsigned patience_ms, bool last);

void output_close(struct output *output);
