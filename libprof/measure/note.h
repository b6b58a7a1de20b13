/* The texts of prof_note. A request has its own, as has a fiber that counts its frames; a thread
 * has the rest. */
#pragma once

#include "protocol/summary.h"

#include <stdarg.h>

enum {
    NOTES_KEPT = 7, /* so many fit the pool's 2 KB */
    NOTE_SIZE = SUMMARY_MAX_NAME + 1,
};

struct notes {
    uint64_t unused; /* the pool's */
    uint64_t count;  /* released after a new one is written */
    struct note {
        uint64_t time;   /* profile time; 0 while it is written, and released after that */
        uint64_t lasted; /* until the next; 0 for the latest */
        uint64_t text[NOTE_SIZE / sizeof(uint64_t)];
    } items[NOTES_KEPT];
};

/* Copies of some, oldest first. */
struct note_texts {
    size_t count;
    char items[NOTES_KEPT][NOTE_SIZE];
};

void note_add(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* `length` is that of the whole text. If only its start has fitted, an ellipsis is put in. */
void note_add_text(char text[NOTE_SIZE], size_t length);

/* For any thread: appends those made between two profile times, as far as there is room. */
void notes_read(const struct notes *notes, uint64_t from, uint64_t to, struct note_texts *texts);
