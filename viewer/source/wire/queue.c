/* The messages that a subscriber has received, and its parent has yet to read. */
#include "viewer/source/wire/queue.h"

#include "viewer/base/or_die.h"
#include "viewer/source/monotonic.h"

#include <nanomsg/nn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

enum {
    OVERHEAD_BYTES = 128 /* of a message in memory */
};

struct message {
    STAILQ_ENTRY(message) link;
    struct wire_header header;
    char *bytes;
    bool is_last;
};

static void discard(struct queue *queue, struct message *message)
{
    queue->bytes -= message->header.length + OVERHEAD_BYTES;
    nn_freemsg(message->bytes);
    free(message);
}

/* Any other summary can be dropped, as the next one holds its totals. */
static bool is_last_summary(const struct message *message)
{
    static const char mark[] = "\"last\":true";
    return memmem(message->bytes, message->header.length, mark, strlen(mark));
}

static struct message *pop(struct message_list *list)
{
    struct message *message = STAILQ_FIRST(list);
    if (message)
        STAILQ_REMOVE_HEAD(list, link);
    return message;
}

static void make_room(struct queue *queue)
{
    while (queue->bytes > QUEUE_MAX_BYTES) {
        struct message *oldest = pop(&queue->waiting);
        if (oldest && oldest->is_last) {
            STAILQ_INSERT_TAIL(&queue->kept_last, oldest, link);
            continue;
        }
        if (!oldest && !(oldest = pop(&queue->kept_last)))
            return;
        discard(queue, oldest);
        queue->dropped++;
    }
}

void queue_add(struct queue *queue, char *bytes, struct wire_header header)
{
    struct message *message = or_die(malloc(sizeof *message));
    message->header = header;
    message->bytes = bytes;
    message->is_last = is_last_summary(message);
    if (message->is_last)
        queue->last_summary_ns = monotonic_ns();
    queue->bytes += header.length + OVERHEAD_BYTES;
    make_room(queue);
    STAILQ_INSERT_TAIL(&queue->waiting, message, link);
}

bool queue_write(struct queue *queue, int socket, bool may_wait)
{
    if (!queue->writing)
        queue->writing = pop(STAILQ_EMPTY(&queue->kept_last) ? &queue->waiting : &queue->kept_last);
    struct message *message = queue->writing;
    if (!message)
        return false;
    size_t of_header = MIN(queue->written, sizeof message->header);
    size_t of_bytes = queue->written - of_header;
    struct iovec parts[] = {
        {(char *)&message->header + of_header, sizeof message->header - of_header},
        {message->bytes + of_bytes, message->header.length - of_bytes},
    };
    ssize_t length = sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
                             may_wait ? 0 : MSG_DONTWAIT);
    if (length <= 0)
        return false;
    queue->written += (size_t)length;
    if (queue->written == sizeof message->header + message->header.length) {
        discard(queue, message);
        queue->writing = NULL;
        queue->written = 0;
    }
    return true;
}
