/* PROF_OUTPUT: summaries appended to a file or pipe, without ever waiting long for it. */
#pragma once

#include "protocol/containers/text.h"

#include <limits.h>
#include <sys/stat.h>

struct output {
    char path[PATH_MAX + 64]; /* empty without PROF_OUTPUT */
    int file;
    struct stat identity;
    struct text rest; /* of a line that did not go out whole; it goes before any other */
};

void output_start(struct output *output);

/* Whether there is a file to write to. It tries again to open one that it could not. */
bool output_ready(struct output *output);

/* The line is dropped if an earlier one is still stuck: the next has all its totals. */
void output_append(struct output *output, const struct text *line);

void output_close(struct output *output);
