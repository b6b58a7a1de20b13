/* The sending end of a relay. */
#include "viewer/source/relay_sender.h"

#include "viewer/base/or_die.h"
#include "viewer/source/monotonic.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    MAX_KEPT_BYTES = 64 << 20,
    VIEWER_RETURN_MS = 5000,
    UNCONFIRMED_MS = 20000, /* well over what it takes to find a link lost */
    WAIT_MS = 50,
    INTERRUPTED_PATIENCE_MS = 5000,
    CLOSE_PATIENCE_MS = 3600 * 1000, /* the helper itself gives up on a link that stands still */
};

static void warn(const struct relay_sender *sender, const char *message)
{
    sender->warn(text_string(&sender->helper.address), message);
}

static void age_unconfirmed(struct relay_sender *sender)
{
    if (!monotonic_elapsed(UNCONFIRMED_MS, sender->newer_since_ns) &&
        text_length(&sender->newer) < MAX_KEPT_BYTES / 4)
        return;
    text_free(&sender->older);
    sender->older = sender->newer;
    sender->newer = (struct text){0};
    sender->newer_since_ns = monotonic_ns();
}

/* The collector rejects those that it has had. */
static void repeat_unconfirmed(struct relay_sender *sender)
{
    text_add(&sender->unsent, text_string(&sender->older));
    text_add(&sender->unsent, text_string(&sender->newer));
    or_die(!sender->unsent.failed);
    text_free(&sender->older);
    text_free(&sender->newer);
}

/* The helper reports each loss and return of a collector's link, so we act on them here. */
static void take_report(void *context, const char *message)
{
    struct relay_sender *sender = context;
    warn(sender, message);
    if (sender->helper.up)
        repeat_unconfirmed(sender);
    else if (sender->recording == RECORDING_STARTED)
        sender->recording = RECORDING_BROKEN;
}

static void update_link(struct relay_sender *sender)
{
    struct socket_helper *helper = &sender->helper;
    socket_helper_start(helper);
    socket_helper_read_status(helper);
    if (helper->child.pid && helper->child.errors < 0) {
        socket_helper_reap(helper);
        if (sender->midway)
            text_drop(&sender->unsent, strcspn(text_string(&sender->unsent), "\n") + 1);
        sender->midway = false;
    }
    if (helper->up) {
        sender->peer_seen_ns = monotonic_ns();
        age_unconfirmed(sender);
    }
}

/* Writes to the helper, for as long as there is a peer. False if interrupted while stuck. */
static bool flush(struct relay_sender *sender)
{
    const struct socket_helper *helper = &sender->helper;
    struct text *unsent = &sender->unsent;
    for (int waited_ms = 0; text_length(unsent) && (helper->up || sender->midway);) {
        const char *bytes = text_string(unsent);
        ssize_t length = send(helper->child.data, bytes, text_length(unsent), MSG_NOSIGNAL);
        if (length > 0) {
            sender->midway = bytes[length - 1] != '\n';
            text_drop(unsent, (size_t)length);
            continue;
        }
        poll(&(struct pollfd){.fd = helper->child.data, .events = POLLOUT}, 1, WAIT_MS);
        update_link(sender);
        if (sender->interrupted() && (waited_ms += WAIT_MS) > INTERRUPTED_PATIENCE_MS)
            return false;
    }
    return true;
}

bool relay_sender_open(struct relay_sender *sender, enum wire_role role, const char *address)
{
    sender->helper = (struct socket_helper){.role = role, .report = take_report, .context = sender};
    if (!socket_helper_open(&sender->helper, address))
        return false;
    socket_helper_start(&sender->helper);
    socket_helper_await(&sender->helper);
    update_link(sender);
    return !sender->helper.failed;
}

void relay_sender_maintain(struct relay_sender *sender)
{
    /* A collector wants every result, however late. A new viewer wants none from before its time,
     * but one that was only cut off for a moment does. */
    if (sender->helper.role == WIRE_SERVE && !sender->helper.up && !sender->midway &&
        monotonic_elapsed(VIEWER_RETURN_MS, sender->peer_seen_ns))
        text_truncate(&sender->unsent, 0);
    update_link(sender);
    flush(sender);
}

static bool await_peer(struct relay_sender *sender)
{
    update_link(sender);
    while (!sender->helper.up && !sender->interrupted()) {
        poll(NULL, 0, WAIT_MS);
        update_link(sender);
    }
    return sender->helper.up;
}

bool relay_sender_send(struct relay_sender *sender, const struct arrival *arrival, const char *line)
{
    if (arrival->recorded && !await_peer(sender)) {
        warn(sender, "interrupted while waiting for a peer");
        return false;
    }
    if (arrival->recorded && sender->recording == RECORDING_NONE)
        sender->recording = RECORDING_STARTED;
    if (!sender->helper.up && !arrival->summary->last)
        return true;
    if (text_length(&sender->unsent) > MAX_KEPT_BYTES) {
        warn(sender, "too many last summaries are waiting for the link: dropped the older half");
        const char *bytes = text_string(&sender->unsent);
        text_drop(&sender->unsent, (size_t)(strchr(bytes + MAX_KEPT_BYTES / 2, '\n') + 1 - bytes));
    }
    text_add(&sender->unsent, line);
    if (sender->helper.role == WIRE_FORWARD && sender->helper.up && arrival->summary->last)
        text_add(&sender->newer, line);
    or_die(!sender->unsent.failed && !sender->newer.failed);
    return flush(sender);
}

bool relay_sender_close(struct relay_sender *sender)
{
    struct child *child = &sender->helper.child;
    if (child->pid) {
        shutdown(child->data, SHUT_WR);
        int status =
            child_reap(child, sender->interrupted() ? INTERRUPTED_PATIENCE_MS : CLOSE_PATIENCE_MS);
        socket_helper_read_status(&sender->helper);
        if (status != 0 && sender->recording == RECORDING_STARTED)
            sender->recording = RECORDING_BROKEN;
    }
    bool delivered = sender->helper.role != WIRE_FORWARD ||
                     (!text_length(&sender->unsent) && sender->recording != RECORDING_BROKEN);
    if (!delivered)
        warn(sender, "the link was lost, and the collector has not got everything");
    socket_helper_close(&sender->helper);
    text_free(&sender->unsent);
    text_free(&sender->newer);
    text_free(&sender->older);
    return delivered;
}
