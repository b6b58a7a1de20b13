/* The PROF_ variables of the environment, read once. */
#pragma once

#include "protocol/summary.h"

#include <limits.h>
#include <sys/stat.h>

/* A text is empty where its variable is not set, or is unusable. */
extern struct settings {
    char name[SUMMARY_MAX_NAME + 1], build[SUMMARY_MAX_NAME + 1];
    char dir[PATH_MAX], output[PATH_MAX]; /* absolute, so that chdir changes nothing */
    size_t output_as_given;               /* where the part in which %p counts begins */
    bool output_is_descriptor;            /* as /dev/stdout is */
    struct stat descriptor_file;          /* what that was at the start; zeros if it was closed */
    char connect[PATH_MAX];
    char folder[PATH_MAX]; /* the working one at the start, with a slash at its end */
    uint64_t slow_ns;      /* 0: adapt to the program */
    bool start_paused, sample, monotonic_clock;
} settings;

void settings_read(void);
