/* A nanomsg subscriber with a thread that only queues what arrives. nanomsg throws away what is
 * unread when a publisher hangs up, so whoever parses must not be the one who receives. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

/* Past this, the oldest messages are dropped; last summaries only when nothing else is left. */
enum {
    INBOX_MAX_BYTES = 64 << 20
};

struct inbox;

struct inbox_message {
    const char *bytes; /* valid until the next inbox_take */
    size_t length;
    uint64_t received_ns;
};

/* NULL, with errno set, on failure. The caller binds or connects its socket. */
struct inbox *inbox_open(void);
int inbox_socket(const struct inbox *inbox);

/* Readable from when a message is queued until inbox_take finds none. */
int inbox_descriptor(const struct inbox *inbox);
bool inbox_take(struct inbox *inbox, struct inbox_message *message);

/* How many messages were dropped since the last call, and how to tell the user. */
#define INBOX_DROPPED_FORMAT "fell behind, and dropped %" PRIu64 " messages"
uint64_t inbox_take_dropped(struct inbox *inbox);

/* Receives no more. What is queued can still be taken. */
void inbox_stop(struct inbox *inbox);
void inbox_close(struct inbox *inbox);
