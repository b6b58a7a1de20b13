/* The library's only output: one line, once, for each thing that is wrong with its set-up. */
#pragma once

#include <stdbool.h>

enum topic {
    TOPIC_ENABLE,
    TOPIC_SLOW_MS,
    TOPIC_CLOCK,
    TOPIC_DIR,
    TOPIC_CONNECT,
    TOPIC_OUTPUT,
    TOPIC_PUBLISHING,
    TOPIC_STOPPING,
    TOPIC_COUNT,
};

/* Notes the line, unless the topic has one. It may be called on a thread that has no stderr. */
void complain(enum topic topic, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether any line waits to be printed. */
bool complaints_waiting(void);

/* Prints them, on a thread that has the program's descriptors. */
void complaints_print(void);
