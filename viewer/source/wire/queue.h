/* The messages that a subscriber has received, and its parent has yet to read. */
#pragma once

#include "viewer/source/wire/interface.h"

#include <stddef.h>
#include <sys/queue.h>

/* Past this, the oldest messages are dropped; last summaries only when nothing else is left. */
enum {
    QUEUE_MAX_BYTES = 64 << 20
};

STAILQ_HEAD(message_list, message);

struct queue {
    struct message_list waiting;   /* oldest first */
    struct message_list kept_last; /* last summaries, older than all that are waiting */
    struct message *writing;       /* older still, and partly written */
    size_t written;
    size_t bytes; /* 0 only when it is empty */
    uint64_t dropped;
    uint64_t last_summary_ns; /* when a run last ended */
};

#define QUEUE_EMPTY(queue)                                       \
    {                                                            \
        .waiting = STAILQ_HEAD_INITIALIZER((queue).waiting),     \
        .kept_last = STAILQ_HEAD_INITIALIZER((queue).kept_last), \
    }

/* Takes the bytes, which are nanomsg's. */
void queue_add(struct queue *queue, char *bytes, struct wire_header header);

/* Writes some of the oldest message, after its header. False if it wrote nothing. */
bool queue_write(struct queue *queue, int socket, bool may_wait);
