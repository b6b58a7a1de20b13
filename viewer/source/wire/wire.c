/* The socket helper's process. */
#include "viewer/source/wire/wire.h"

#include "viewer/base/or_die.h"
#include "viewer/base/sample_request.h"
#include "viewer/source/monotonic.h"
#include "viewer/source/wire/connections.h"
#include "viewer/source/wire/endpoint.h"
#include "viewer/source/wire/queue.h"

#include <errno.h>
#include <inttypes.h>
#include <nanomsg/nn.h>
#include <nanomsg/pubsub.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* The kernel calls a socket writable when a third of its buffer is free. That is
     * CONNECTION_ROOM_BYTES or more, even where it caps the buffer at its default limit. */
    SEND_BUFFER_BYTES = 1 << 20,
    HANDOVER_MS = 20,
    MESSAGES_IN_A_ROW = 4096,
    DROPS_REPORT_MS = 1000,
    ENDINGS_MS = 1000, /* after one program has ended, for which more are expected to */
    GATHER_MS = 5,     /* far under the 0.1 s for which a program that exits waits for us */
};

static void set_option(const struct endpoint *endpoint, int option, int value)
{
    nn_setsockopt(endpoint->socket, NN_SOL_SOCKET, option, &value, sizeof value);
}

/* nanomsg throws away what is unread when a publisher hangs up, and a program that exits waits for
 * its last summary to be read. So receiving goes before everything else. Returns how many came. */
static int take_messages(struct endpoint *endpoint, struct queue *queue)
{
    char *bytes;
    for (int i = 0; i < MESSAGES_IN_A_ROW; i++) {
        int length = nn_recv(endpoint->socket, &bytes, NN_MSG, NN_DONTWAIT);
        if (length < 0)
            return i;
        uint64_t now_ns = monotonic_ns(), began_ns = now_ns - endpoint_take_transit_ns(endpoint);
        queue_add(queue, bytes, (struct wire_header){(uint64_t)length, began_ns, now_ns});
    }
    return MESSAGES_IN_A_ROW;
}

static void report_drops(struct queue *queue)
{
    if (queue->dropped)
        fprintf(stderr, "%cfell behind, and dropped %" PRIu64 " messages\n", WIRE_PROBLEM,
                queue->dropped);
    queue->dropped = 0;
}

static void follow_requests(struct endpoint *endpoint, const char *runs, uint64_t *asked_ns)
{
    if (runs)
        *asked_ns = monotonic_ns();
    else if (monotonic_elapsed(SAMPLE_REQUEST_LAPSE_MS, *asked_ns))
        runs = "";
    if (runs && !local_socket_sample(&endpoint->local, runs))
        fprintf(stderr, "%ccannot ask for sampling by a file in the folder: %s\n", WIRE_PROBLEM,
                strerror(errno));
}

/* To wake for each message of a large fleet costs more than to read it. So once they come in quick
 * succession, they are left to gather: but not while programs are ending, as a forking server's
 * children do, since each waits for us. Returns whether that is so now. */
static bool let_gather(const struct queue *queue, int taken, uint64_t *taken_ns)
{
    if (!taken)
        return false;
    bool follows_closely = !monotonic_elapsed(2 * GATHER_MS, *taken_ns);
    *taken_ns = monotonic_ns();
    return follows_closely && taken < MESSAGES_IN_A_ROW &&
           monotonic_elapsed(ENDINGS_MS, queue->last_summary_ns);
}

static void subscribe(struct endpoint *endpoint)
{
    /* Well above a summary's limit: nanomsg drops the sender of a larger message without a word,
     * whereas the parent says what was wrong. */
    set_option(endpoint, NN_RCVMAXSIZE, QUEUE_MAX_BYTES / 2);
    nn_setsockopt(endpoint->socket, NN_SUB, NN_SUB_SUBSCRIBE, "", 0);
    struct pollfd watched[] = {{.events = POLLIN}, {.fd = STDIN_FILENO}};
    struct pollfd *parent = &watched[1];
    nn_getsockopt(endpoint->socket, NN_SOL_SOCKET, NN_RCVFD, &watched[0].fd,
                  &(size_t){sizeof(int)});

    struct queue queue = QUEUE_EMPTY(queue);
    struct sample_request_reader requests = {0};
    for (uint64_t reported_ns = 0, asked_ns = 0, taken_ns = 0; !requests.ended;) {
        int taken = take_messages(endpoint, &queue);
        bool gathers = let_gather(&queue, taken, &taken_ns);
        for (int i = 0; i <= taken && queue_write(&queue, STDOUT_FILENO, false); i++)
            continue;
        int wait_ms = endpoint_maintain(endpoint);
        if (monotonic_due(DROPS_REPORT_MS, &reported_ns))
            report_drops(&queue);
        parent->events = queue.bytes ? POLLIN | POLLOUT : POLLIN;
        watched[0].events = gathers ? 0 : POLLIN;
        poll(watched, COUNT_OF(watched), gathers ? GATHER_MS : wait_ms);
        bool asks = parent->revents & ~POLLOUT;
        follow_requests(endpoint, asks ? sample_request_read(&requests, STDIN_FILENO) : NULL,
                        &asked_ns);
    }
    local_socket_remove(&endpoint->local);
    take_messages(endpoint, &queue);
    report_drops(&queue);
    while (queue_write(&queue, STDOUT_FILENO, true))
        continue;
}

static enum peer_kind kind_of_peers(const struct endpoint *endpoint)
{
    return endpoint->role == WIRE_FORWARD ? PEER_COLLECTOR : PEER_VIEWER;
}

static void send_message(const struct endpoint *endpoint, const char *message, size_t length)
{
    connections_await_room(kind_of_peers(endpoint));
    nn_send(endpoint->socket, message, length, 0);
    /* What the kernel did not take at once is left to nanomsg's thread, which needs its turn. */
    if (length > CONNECTION_ROOM_BYTES) {
        connections_await_delivery(kind_of_peers(endpoint));
        poll(NULL, 0, HANDOVER_MS);
    }
}

/* Sends each whole line as a message of its own, without its line end, as the library does. */
static bool send_lines(const struct endpoint *endpoint, struct text *waiting)
{
    const char *bytes = text_string(waiting), *line = bytes, *stop = bytes + text_length(waiting);
    for (const char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1)
        send_message(endpoint, line, (size_t)(end - line));
    text_drop(waiting, (size_t)(line - bytes));
    return line != bytes;
}

static void publish(struct endpoint *endpoint)
{
    /* It may wait for a peer for long, and not see its input end. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_option(endpoint, NN_SNDBUF, SEND_BUFFER_BYTES);
    /* A publisher aborts at any message. With this, all but an empty one only drop their sender. */
    set_option(endpoint, NN_RCVMAXSIZE, 0);

    struct text waiting = {0};
    for (uint64_t sent_ns = 0;;) {
        int wait_ms = endpoint_maintain(endpoint);
        if (endpoint->role == WIRE_SERVE && monotonic_due(ENDPOINT_HEARTBEAT_MS, &sent_ns))
            send_message(endpoint, "", 0);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, wait_ms) < 1)
            continue;
        char bytes[4 * CONNECTION_ROOM_BYTES];
        ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        if (length <= 0)
            break;
        text_add_bytes(&waiting, bytes, (size_t)length);
        or_die(!waiting.failed);
        if (send_lines(endpoint, &waiting))
            sent_ns = monotonic_ns();
    }
    connections_await_delivery(kind_of_peers(endpoint));
    endpoint->maintained_ns = 0;
    endpoint_maintain(endpoint); /* a link that broke meanwhile has not delivered */
}

static void prepare_process(void)
{
    prctl(PR_SET_NAME, "profview-wire");
    /* A service manager sends this to both processes at once, but we must end second. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* Or a stranger could fill the disk with core dumps. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Each peer takes a descriptor, and nanomsg spins when it has none left to accept with. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void wire_run_if_asked(int argc, char **argv)
{
    if (argc != 4 || strcmp(argv[1], WIRE_OPTION) != 0)
        return;
    struct endpoint endpoint = {.address = argv[3]};
    while (strcmp(wire_role_names[endpoint.role], argv[2]) != 0)
        if (++endpoint.role == WIRE_ROLE_COUNT)
            return;
    prepare_process();
    bool publishes = endpoint.role == WIRE_SERVE || endpoint.role == WIRE_FORWARD;
    endpoint.socket = nn_socket(AF_SP, publishes ? NN_PUB : NN_SUB);
    if (endpoint.socket < 0)
        fprintf(stderr, "%ccannot make a socket: %s\n", WIRE_FAILED, nn_strerror(errno));
    else if (publishes)
        publish(&endpoint);
    else
        subscribe(&endpoint);
    _exit(EXIT_SUCCESS); /* nn_close has aborts of its own, and the kernel does its work */
}
