/* The sending end of a relay. */
#include "viewer/source/outlet.h"

#include "viewer/base/or_die.h"

#include <poll.h>
#include <sys/socket.h>

enum {
    MAX_KEPT_BYTES = 64 << 20,
    VIEWER_RETURN_MS = 5000,
    UNCERTAIN_MS = 20000, /* well over what it takes to find a link lost */
    WAIT_MS = 50,
    INTERRUPTED_PATIENCE_MS = 5000,
    CLOSE_PATIENCE_MS = 3600 * 1000, /* the wire gives up by itself on a link that does not move */
};

static void add_line(struct text *lines, const struct arrival *arrival)
{
    text_add_bytes(lines, arrival->json, arrival->json_length);
    text_add(lines, "\n");
    or_die(!lines->failed);
}

static void age_uncertain(struct outlet *outlet)
{
    if (!monotonic_elapsed(UNCERTAIN_MS, outlet->newer_since_ns) &&
        text_length(&outlet->newer) < MAX_KEPT_BYTES / 4)
        return;
    text_free(&outlet->older);
    outlet->older = outlet->newer;
    outlet->newer = (struct text){0};
    outlet->newer_since_ns = monotonic_ns();
}

/* A collector drops those that it has. */
static void repeat_uncertain(struct outlet *outlet)
{
    text_add(&outlet->unsent, text_string(&outlet->older));
    text_add(&outlet->unsent, text_string(&outlet->newer));
    or_die(!outlet->unsent.failed);
    text_free(&outlet->older);
    text_free(&outlet->newer);
}

/* A collector's link never goes down or comes back without a line for the user. */
static void take_news(struct outlet *outlet, const char *news)
{
    if (!news)
        return;
    outlet->say(outlet, news);
    if (outlet->carrier.up)
        repeat_uncertain(outlet);
    else if (outlet->recording == RECORDING_STARTED)
        outlet->recording = RECORDING_BROKEN;
}

static void hear_news(struct outlet *outlet)
{
    for (const char *news; (news = carrier_news(&outlet->carrier));)
        take_news(outlet, news);
}

static void look_after(struct outlet *outlet)
{
    struct carrier *carrier = &outlet->carrier;
    carrier_start(carrier);
    hear_news(outlet);
    if (carrier->child.pid && carrier->child.notes < 0) {
        take_news(outlet, carrier_reap(carrier));
        if (outlet->midway)
            text_drop(&outlet->unsent, strcspn(text_string(&outlet->unsent), "\n") + 1);
        outlet->midway = false;
    }
    if (carrier->up) {
        outlet->peer_seen_ns = monotonic_ns();
        age_uncertain(outlet);
    }
}

/* Hands over what is unsent, for as long as there is a peer. False if interrupted while stuck. */
static bool flush(struct outlet *outlet)
{
    const struct carrier *carrier = &outlet->carrier;
    struct text *unsent = &outlet->unsent;
    for (int waited_ms = 0; text_length(unsent) && (carrier->up || outlet->midway);) {
        const char *bytes = text_string(unsent);
        ssize_t length = send(carrier->child.data, bytes, text_length(unsent), MSG_NOSIGNAL);
        if (length > 0) {
            outlet->midway = bytes[length - 1] != '\n';
            text_drop(unsent, (size_t)length);
            continue;
        }
        poll(&(struct pollfd){.fd = carrier->child.data, .events = POLLOUT}, 1, WAIT_MS);
        look_after(outlet);
        if (outlet->interrupted() && (waited_ms += WAIT_MS) > INTERRUPTED_PATIENCE_MS)
            return false;
    }
    return true;
}

void outlet_start(struct outlet *outlet)
{
    carrier_start(&outlet->carrier);
    carrier_await(&outlet->carrier);
    look_after(outlet);
}

void outlet_tend(struct outlet *outlet)
{
    /* A collector wants every result, however late. A new viewer wants none from before its time,
     * but one that was only cut off for a moment does. */
    if (outlet->carrier.role == WIRE_SERVE && !outlet->carrier.up && !outlet->midway &&
        monotonic_elapsed(VIEWER_RETURN_MS, outlet->peer_seen_ns))
        text_truncate(&outlet->unsent, 0);
    look_after(outlet);
    flush(outlet);
}

static bool await_peer(struct outlet *outlet)
{
    look_after(outlet);
    while (!outlet->carrier.up && !outlet->interrupted()) {
        poll(NULL, 0, WAIT_MS);
        look_after(outlet);
    }
    return outlet->carrier.up;
}

bool outlet_send(struct outlet *outlet, const struct arrival *arrival)
{
    if (arrival->recorded && !await_peer(outlet)) {
        outlet->say(outlet, "interrupted while waiting for a peer");
        return false;
    }
    if (arrival->recorded && outlet->recording == RECORDING_NONE)
        outlet->recording = RECORDING_STARTED;
    if (!outlet->carrier.up && !arrival->summary->last)
        return true;
    if (text_length(&outlet->unsent) > MAX_KEPT_BYTES) {
        outlet->say(outlet,
                    "too many last summaries are waiting for the link: dropped the older half");
        const char *bytes = text_string(&outlet->unsent);
        text_drop(&outlet->unsent, (size_t)(strchr(bytes + MAX_KEPT_BYTES / 2, '\n') + 1 - bytes));
    }
    add_line(&outlet->unsent, arrival);
    if (outlet->carrier.role == WIRE_FORWARD && outlet->carrier.up && arrival->summary->last)
        add_line(&outlet->newer, arrival);
    return flush(outlet);
}

bool outlet_close(struct outlet *outlet)
{
    struct child *child = &outlet->carrier.child;
    if (child->pid) {
        shutdown(child->data, SHUT_WR);
        int status =
            child_reap(child, outlet->interrupted() ? INTERRUPTED_PATIENCE_MS : CLOSE_PATIENCE_MS);
        hear_news(outlet);
        if (status != 0 && outlet->recording == RECORDING_STARTED)
            outlet->recording = RECORDING_BROKEN;
    }
    bool delivered = outlet->carrier.role != WIRE_FORWARD ||
                     (!text_length(&outlet->unsent) && outlet->recording != RECORDING_BROKEN);
    if (!delivered)
        outlet->say(outlet, "the link was lost, and the collector has not got everything");
    carrier_close(&outlet->carrier);
    text_free(&outlet->unsent);
    text_free(&outlet->newer);
    text_free(&outlet->older);
    return delivered;
}
