/* The figures' definitions in their most naive form: keeps every event, and replays them all for
 * each question. It shares no code with the library or with protocol/figures.c. */
#pragma once

#include "protocol/figures.h"

enum {
    ORACLE_THREADS = 5,
    ORACLE_FIBERS = 4,
    ORACLE_MAX_DEPTH = 7, /* of a thread with its fiber */
    ORACLE_PATH_SIZE = 96,
};

enum oracle_kind {
    ORACLE_PLAIN,
    ORACLE_IDLE,
    ORACLE_REQUEST,
};

void oracle_name_thread(int thread, const char *name);
void oracle_pass(uint64_t ns);
void oracle_begin(int thread, int site, const char *name, enum oracle_kind kind);
void oracle_end(int thread);
void oracle_frame(int thread);
void oracle_switch(int thread, int fiber); /* -1 for its own code */

/* Checks every figure of every row, in both spans, and ends the window. */
void oracle_check(const struct figures *figures);
