/* The figures' definitions in their most naive form: keeps every event, and replays them all for
 * each question. It shares no code with the library or with protocol/figures.c. */
#pragma once

#include "protocol/figures.h"

enum {
    ORACLE_THREADS = 5,
    ORACLE_MAX_DEPTH = 7,
    ORACLE_PATH_SIZE = 96,
};

void oracle_name_thread(int thread, const char *name);
void oracle_pass(uint64_t ns);
void oracle_begin(int thread, int site, const char *name, bool idle);
void oracle_end(int thread);
void oracle_frame(int thread);

/* Checks every figure of every row, in both spans, and ends the window. */
void oracle_check(const struct figures *figures);
