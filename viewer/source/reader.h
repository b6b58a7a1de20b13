/* Drives one source: has its kind fetch bytes, and turns them into events. */
#pragma once

#include "viewer/source/source.h"

enum reader_step {
    STEP_EVENT,
    STEP_AGAIN, /* it made progress, but has no event yet */
    STEP_IDLE,  /* there is nothing to do until more bytes come */
};

void reader_open(struct source *source, const struct source_kind *kind, const char *name);
enum reader_step reader_step(struct source *source, struct source_event *event);
void reader_free(struct source *source);
