/* The process behind a carrier. */
#include "viewer/source/wire/wire.h"

#include "viewer/base/or_die.h"
#include "viewer/source/inbox.h"
#include "viewer/source/sources.h"
#include "viewer/source/wire/endpoint.h"
#include "viewer/source/wire/peers.h"

#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

const char *const wire_role_names[WIRE_ROLE_COUNT] = {
    [WIRE_DIAL] = "dial",
    [WIRE_COLLECT] = "collect",
    [WIRE_SERVE] = "serve",
    [WIRE_FORWARD] = "forward",
};

enum {
    /* The kernel calls a socket writable when a third of its buffer is free: PEERS_ROOM_BYTES,
     * even where it grants only its default limit of this. */
    SEND_BUFFER_BYTES = 1 << 20,
    HANDOVER_MS = 20,
};

static bool is_due(uint64_t *done_ns, int period_ms)
{
    if (!monotonic_elapsed(period_ms, *done_ns))
        return false;
    *done_ns = monotonic_ns();
    return true;
}

static void pass_on(const struct inbox_message *message)
{
    fwrite(message->bytes, 1, message->length, stdout);
    if (message->length && message->bytes[message->length - 1] != '\n')
        putchar('\n');
}

static void receive_for_ever(struct endpoint *endpoint, struct inbox *inbox)
{
    for (uint64_t tended_ns = 0, counted_ns = 0; !ferror(stdout);) {
        struct inbox_message message;
        bool taken = inbox_take(inbox, &message);
        if (taken) {
            pass_on(&message);
            endpoint->heard_ns = monotonic_ns(); /* a parent that kept us waiting is no silence */
        }
        if (!endpoint->up || is_due(&tended_ns, ENDPOINT_TEND_MS))
            endpoint_tend(endpoint);
        uint64_t dropped = is_due(&counted_ns, 1000) ? inbox_take_dropped(inbox) : 0;
        if (dropped)
            endpoint_tell(WIRE_PROBLEM, INBOX_DROPPED_FORMAT, dropped);
        if (taken)
            continue;
        fflush(stdout);
        struct pollfd watched[] = {{inbox_descriptor(inbox), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
        poll(watched, COUNT_OF(watched), endpoint->up ? 4 * ENDPOINT_TEND_MS : ENDPOINT_TEND_MS);
        if (watched[1].revents)
            return; /* the parent has gone */
    }
}

static bool receive(struct endpoint *endpoint)
{
    struct inbox *inbox = inbox_open();
    if (!inbox)
        return false;
    endpoint->socket = inbox_socket(inbox);
    bool opened = endpoint_open(endpoint);
    if (opened)
        receive_for_ever(endpoint, inbox);
    inbox_close(inbox);
    return opened;
}

static enum peer_kind kind_of_peers(const struct endpoint *endpoint)
{
    return endpoint->role == WIRE_FORWARD ? PEER_COLLECTOR : PEER_VIEWER;
}

static void publish(const struct endpoint *endpoint, const char *message, size_t length)
{
    peers_await_room(kind_of_peers(endpoint));
    nn_send(endpoint->socket, message, length, 0);
    /* What the kernel did not take at once is left to nanomsg's thread, which needs its turn. */
    if (length > PEERS_ROOM_BYTES) {
        peers_await_delivery(kind_of_peers(endpoint));
        poll(NULL, 0, HANDOVER_MS);
    }
}

/* Sends each whole line as a message of its own, without its line end, as the library does. */
static bool publish_lines(const struct endpoint *endpoint, struct text *waiting)
{
    const char *bytes = text_string(waiting), *line = bytes, *stop = bytes + text_length(waiting);
    for (const char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1)
        publish(endpoint, line, (size_t)(end - line));
    text_drop(waiting, (size_t)(line - bytes));
    return line != bytes;
}

static void send_to_the_end(struct endpoint *endpoint)
{
    struct text waiting = {0};
    for (uint64_t tended_ns = 0, sent_ns = 0;;) {
        if (is_due(&tended_ns, ENDPOINT_TEND_MS))
            endpoint_tend(endpoint);
        if (endpoint->role == WIRE_SERVE && is_due(&sent_ns, ENDPOINT_HEARTBEAT_MS))
            publish(endpoint, "", 0);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, ENDPOINT_TEND_MS) < 1)
            continue;
        char bytes[4 * PEERS_ROOM_BYTES];
        ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        if (length <= 0)
            break;
        text_add_bytes(&waiting, bytes, (size_t)length);
        or_die(!waiting.failed);
        if (publish_lines(endpoint, &waiting))
            sent_ns = monotonic_ns();
    }
    peers_await_delivery(kind_of_peers(endpoint));
    endpoint_tend(endpoint); /* a link that broke meanwhile has not delivered */
    text_free(&waiting);
}

static bool send_all(struct endpoint *endpoint)
{
    int socket = endpoint->socket = nn_socket(AF_SP, NN_PUB);
    nn_setsockopt(socket, NN_SOL_SOCKET, NN_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    /* A publisher aborts at any message. With this, all but an empty one only drop their sender. */
    nn_setsockopt(socket, NN_SOL_SOCKET, NN_RCVMAXSIZE, &(int){0}, sizeof(int));
    bool opened = endpoint_open(endpoint);
    if (opened)
        send_to_the_end(endpoint);
    nn_close(socket);
    return opened;
}

bool wire_main(const char *role, const char *address)
{
    prctl(PR_SET_NAME, "profview-wire");
    /* Or a stranger could fill the disk with core dumps. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct endpoint endpoint = {.address = address};
    while (endpoint.role < WIRE_ROLE_COUNT && strcmp(wire_role_names[endpoint.role], role) != 0)
        endpoint.role++;
    if (endpoint.role == WIRE_DIAL || endpoint.role == WIRE_COLLECT)
        return receive(&endpoint);
    return endpoint.role < WIRE_ROLE_COUNT && send_all(&endpoint);
}
