/* The library's only output: one line, once, for each thing that is wrong with its set-up. */
#pragma once

#include <stdbool.h>

enum warning_topic {
    WARNING_ENABLE,
    WARNING_SAMPLE,
    WARNING_SLOW_MS,
    WARNING_CLOCK,
    WARNING_DIR,
    WARNING_CONNECT,
    WARNING_PEER,
    WARNING_OUTPUT_OPEN,
    WARNING_OUTPUT_WRITE,
    WARNING_LIBRARY,
    WARNING_PUBLISHING,
    WARNING_STOPPING,
    WARNING_COUNT,
};

/* Notes the line, unless the topic has one. It may be called on a thread that has no stderr. */
void warn_once(enum warning_topic topic, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether any line waits to be printed. */
bool warnings_waiting(void);

/* Prints them, on a thread that has the program's descriptors. */
void warnings_print(void);
