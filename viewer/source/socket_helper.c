/* A nanomsg socket, kept in a process of its own. */
#include "viewer/source/socket_helper.h"

#include "protocol/address.h"
#include "viewer/source/monotonic.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTART_GAP_MS = 250,
    DIAL_PATIENCE_MS = 3000,
    PATIENCE_MS = 30000, /* for what takes no time, except on a machine that is very busy */
};

static bool fail(struct socket_helper *helper, const char *what, const char *cause)
{
    char message[2048];
    snprintf(message, sizeof message, "%s%s", what, cause);
    helper->failed = true;
    helper->report(helper->context, message);
    return false;
}

/* A plain socket tells at once why an address will not do, and picks the port for 0. */
static bool try_listening(struct socket_helper *helper, struct address *address)
{
    int failure = address_resolve(address, 0);
    if (failure)
        return fail(helper, "cannot look up the host: ", gai_strerror(failure));
    int probe = socket(address->socket.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(probe, &address->socket.any, address->socket_size) != 0 ||
        getsockname(probe, &address->socket.any, &address->socket_size) != 0)
        fail(helper, "cannot listen there: ", strerror(errno));
    if (probe >= 0)
        close(probe);
    bool is_v4 = address->socket.any.sa_family == AF_INET;
    address->port = ntohs(is_v4 ? address->socket.v4.sin_port : address->socket.v6.sin6_port);
    return !helper->failed;
}

bool socket_helper_open(struct socket_helper *helper, const char *given)
{
    struct address address;
    text_add(&helper->address, given);
    if (helper->role == WIRE_LOCAL)
        return true;
    if (!address_parse(&address, given, strlen(given)))
        return fail(helper, ADDRESS_SYNTAX_ERROR, "");
    if (wire_listens(helper->role) && !try_listening(helper, &address))
        return false;
    if (!address.port)
        return fail(helper, "nothing can be reached on port 0", "");
    text_truncate(&helper->address, 0);
    text_addf(&helper->address, "tcp://%s", address_format(&address).text);
    return true;
}

void socket_helper_close(struct socket_helper *helper)
{
    /* A listener gets the time to remove its socket. */
    if (helper->child.pid && wire_listens(helper->role)) {
        shutdown(helper->child.data, SHUT_RDWR);
        child_reap(&helper->child, PATIENCE_MS);
    }
    child_free(&helper->child);
    text_free(&helper->address);
}

bool socket_helper_start(struct socket_helper *helper)
{
    if (helper->child.pid || helper->failed || !monotonic_due(RESTART_GAP_MS, &helper->started_ns))
        return false;
    const char *arguments[] = {
        "profview", WIRE_OPTION, wire_role_names[helper->role], text_string(&helper->address), NULL,
    };
    bool started = child_start(&helper->child, "/proc/self/exe", arguments, false);
    if (!started && !helper->down_reported) {
        helper->down_reported = true;
        helper->report(helper->context, "cannot start the socket's process; still trying");
    }
    return started;
}

void socket_helper_await(const struct socket_helper *helper)
{
    int waited_ms = (int)((monotonic_ns() - helper->started_ns) / MS_IN_NS(1));
    int patience_ms = wire_listens(helper->role) ? PATIENCE_MS : DIAL_PATIENCE_MS;
    if (helper->child.pid && !helper->up && !helper->down_reported && waited_ms < patience_ms)
        poll(&(struct pollfd){helper->child.errors, POLLIN, 0}, 1, patience_ms - waited_ms);
}

static void go_down(struct socket_helper *helper, const char *cause)
{
    helper->up = false;
    if (!*cause || helper->down_reported)
        return;
    helper->down_reported = true;
    helper->report(helper->context, cause);
}

static void come_up(struct socket_helper *helper)
{
    helper->up = true;
    if (helper->down_reported && !wire_listens(helper->role))
        helper->report(helper->context, "connected");
    helper->down_reported = false;
}

void socket_helper_read_status(struct socket_helper *helper)
{
    for (const char *line; (line = child_next_error(&helper->child));) {
        if (*line == WIRE_UP)
            come_up(helper);
        else if (*line == WIRE_DOWN)
            go_down(helper, line + 1);
        else if (*line == WIRE_PROBLEM)
            helper->report(helper->context, line + 1);
        else if (*line == WIRE_FAILED)
            fail(helper, line + 1, "");
    }
}

void socket_helper_reap(struct socket_helper *helper)
{
    int status = child_reap(&helper->child, PATIENCE_MS);
    socket_helper_read_status(helper);
    if (status == 0 || helper->failed)
        helper->up = false;
    else if (WIFEXITED(status) && WEXITSTATUS(status) == CHILD_NOT_RUN)
        fail(helper, "cannot run /proc/self/exe for the socket: is /proc mounted?", "");
    else if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT)
        go_down(helper, "the socket's process ended; starting it again");
    else if (helper->role == WIRE_LOCAL)
        go_down(helper, "nanomsg aborted; opening the socket again");
    else
        go_down(helper, "a peer sent nonsense; opening the socket again");
}
