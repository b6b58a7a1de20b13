/* A TCP socket, kept in a process of its own. */
#include "viewer/source/carrier.h"

#include "protocol/address.h"
#include "viewer/source/sources.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTART_GAP_MS = 250,
    AWAIT_MS = 3000,
    EXIT_PATIENCE_MS = 1000,
};

/* A plain socket tells at once why an address will not do, and picks the port for 0. */
static bool try_listening(struct address *address, struct text *error)
{
    int failure = address_resolve(address, 0);
    if (failure) {
        text_addf(error, "cannot look up the host: %s", gai_strerror(failure));
        return false;
    }
    int probe = socket(address->socket.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool works = probe >= 0 &&
                 setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(probe, &address->socket.any, address->socket_size) == 0 &&
                 getsockname(probe, &address->socket.any, &address->socket_size) == 0;
    if (!works)
        text_addf(error, "cannot listen there: %s", strerror(errno));
    if (probe >= 0)
        close(probe);
    bool is_v4 = address->socket.any.sa_family == AF_INET;
    address->port = ntohs(is_v4 ? address->socket.v4.sin_port : address->socket.v6.sin6_port);
    return works;
}

bool carrier_open(struct carrier *carrier, enum wire_role role, const char *given,
                  struct text *error)
{
    *carrier = (struct carrier){.role = role};
    struct address address;
    if (!address_parse(&address, given, strlen(given))) {
        text_add(error, ADDRESS_SYNTAX_ERROR);
        return false;
    }
    if (wire_listens(role) && !try_listening(&address, error))
        return false;
    if (!address.port) {
        text_add(error, "nothing can be reached on port 0");
        return false;
    }
    text_addf(&carrier->address, "tcp://%s", address_format(&address).text);
    return true;
}

void carrier_close(struct carrier *carrier)
{
    child_free(&carrier->child);
    text_free(&carrier->address);
}

bool carrier_start(struct carrier *carrier)
{
    if (carrier->child.pid || !monotonic_elapsed(RESTART_GAP_MS, carrier->started_ns))
        return false;
    carrier->started_ns = monotonic_ns();
    const char *arguments[] = {
        "profview", WIRE_OPTION, wire_role_names[carrier->role], text_string(&carrier->address),
        NULL,
    };
    return child_start(&carrier->child, "/proc/self/exe", arguments, false);
}

void carrier_await(const struct carrier *carrier)
{
    int waited_ms = (int)((monotonic_ns() - carrier->started_ns) / MS_IN_NS(1));
    if (carrier->child.pid)
        poll(&(struct pollfd){.fd = carrier->child.notes, .events = POLLIN}, 1,
             waited_ms < AWAIT_MS ? AWAIT_MS - waited_ms : 0);
}

/* An outage is told once, however many attempts it takes. */
static const char *go_down(struct carrier *carrier, const char *cause)
{
    carrier->up = false;
    if (!*cause || carrier->complained)
        return NULL;
    carrier->complained = true;
    return cause;
}

static const char *come_up(struct carrier *carrier)
{
    bool complained = carrier->complained;
    carrier->up = true;
    carrier->complained = false;
    return complained && !wire_listens(carrier->role) ? "connected" : NULL;
}

const char *carrier_news(struct carrier *carrier)
{
    const char *news = NULL;
    for (const char *note; !news && (note = child_note(&carrier->child));) {
        if (*note == WIRE_UP)
            news = come_up(carrier);
        else if (*note == WIRE_DOWN)
            news = go_down(carrier, note + 1);
        else if (*note == WIRE_PROBLEM)
            news = note + 1;
    }
    return news;
}

const char *carrier_reap(struct carrier *carrier)
{
    int status = child_reap(&carrier->child, EXIT_PATIENCE_MS);
    while (child_note(&carrier->child))
        continue;
    bool aborted = WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
    return go_down(carrier, aborted ? "a peer sent nonsense; opening the socket again"
                                    : "the socket's process ended; starting it again");
}
