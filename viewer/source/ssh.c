/* Another account's programs as a source: profview relay, run there through the user's own ssh. */
#include "protocol/address.h"
#include "protocol/containers/text.h"
#include "viewer/base/sample_request.h"
#include "viewer/source/source.h"
#include "viewer/source/ssh_route.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define RELAY_PREFIX "profview: "

enum {
    FIRST_RETRY_MS = 1000,
    LAST_RETRY_MS = 8000,
    LAST_CAUTIOUS_RETRY_MS = 512000,
    EXIT_PATIENCE_MS = 1000,
    SHELL_NOT_FOUND = 127,
    SSH_ERROR = 255,
};

/* Why ssh could not log in. Of several, the later in this list holds. */
enum failure {
    FAILURE_UNKNOWN,
    FAILURE_LOOKUP,
    FAILURE_NETWORK,
    FAILURE_REFUSED,
};

static const struct failure_message {
    const char *words;
    enum failure failure;
} failure_messages[] = {
    {"Could not resolve", FAILURE_LOOKUP},
    {"connect to host", FAILURE_NETWORK},
    {"connect failed", FAILURE_NETWORK}, /* from a jump host */
    {"timed out", FAILURE_NETWORK},
    {"Permission denied (", FAILURE_REFUSED},
    {"Too many authentication failures", FAILURE_REFUSED},
    {"verification failed", FAILURE_REFUSED},
};

struct ssh {
    struct ssh_route route;
    struct child child;
    enum failure failure;
    struct text cause; /* the line that told of that, or else the latest */
    bool opening;      /* this is the first attempt, in which ssh may ask questions */
    bool is_relay;     /* the command has greeted as one, so it is not meant to end */
    uint64_t ended_ns;
    int retry_ms; /* after that; 0 if the link was up */
};

static void start_ssh(struct source *source, struct ssh *ssh)
{
    const char *command = source->remote_command ? source->remote_command : "profview relay";
    ssh->failure = FAILURE_UNKNOWN;
    text_truncate(&ssh->cause, 0);
    if (!ssh_route_start(&ssh->route, command, ssh->opening, &ssh->child)) {
        source_fail(source, "cannot start ssh: %s", strerror(errno));
        return;
    }
    source_watch(source, ssh->child.data);
    source_watch(source, ssh->child.errors);
}

static void come_up(struct source *source, struct ssh *ssh)
{
    if (source->status.link == LINK_LOST && !ssh->opening)
        source_warn(source, "connected");
    source->status.link = LINK_UP;
    ssh->failure = FAILURE_UNKNOWN;
    ssh->retry_ms = 0;
}

/* The cause is seldom the last line: the ssh behind a jump host adds that its connection closed. */
static void note_cause(struct ssh *ssh, const char *line)
{
    enum failure failure = FAILURE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(failure_messages); i++)
        if (strstr(line, failure_messages[i].words))
            failure = failure_messages[i].failure;
    if (failure < ssh->failure)
        return;
    ssh->failure = failure;
    text_truncate(&ssh->cause, 0);
    text_add_printable(&ssh->cause, line);
}

/* Banners and warnings. ssh prompts on the terminal itself, so its "please try again" would come
 * through us only after the next prompt, and seem to answer that. */
static void show_during_login(const char *line)
{
    struct text printable = {0};
    text_add_printable(&printable, line);
    if (isatty(STDERR_FILENO) && !strstr(line, "try again"))
        fprintf(stderr, "%s\n", text_string(&printable));
    text_free(&printable);
}

static void read_errors(struct source *source, struct ssh *ssh)
{
    for (const char *line; (line = child_next_error(&ssh->child));) {
        bool is_up = source->status.link == LINK_UP;
        if (text_starts_with(line, RELAY_PREFIX RELAY_GREETING)) {
            ssh->is_relay = true;
            come_up(source, ssh);
        } else if (is_up && text_starts_with(line, RELAY_PREFIX)) {
            source_warn(source, "%s", line + strlen(RELAY_PREFIX));
        } else if (*line) {
            note_cause(ssh, line);
            if (ssh->opening && !is_up)
                show_during_login(line);
        }
    }
}

/* `cautiously` makes at most four attempts in ten minutes, under the usual limit for a ban. */
static void retry_later(struct source *source, struct ssh *ssh, const char *cause, bool cautiously)
{
    if (source->status.link == LINK_UP)
        source_warn(source, "link lost, trying again: %s", cause);
    else if (ssh->opening)
        source_warn(source, "%s; still trying", cause);
    else if (cautiously)
        source_warn(source, "%s; trying less often, in case the login was refused", cause);
    source->status.link = LINK_LOST;
    ssh->ended_ns = monotonic_ns();
    if (cautiously)
        ssh->retry_ms = MIN(MAX(4 * ssh->retry_ms, LAST_RETRY_MS), LAST_CAUTIOUS_RETRY_MS);
    else
        ssh->retry_ms = MIN(MAX(2 * ssh->retry_ms, FIRST_RETRY_MS), LAST_RETRY_MS);
}

/* What waiting may cure is tried again. A refused login is not: repeating it gets a user banned. */
static void handle_exit(struct source *source, struct ssh *ssh, int wait_status)
{
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : SSH_ERROR;
    const char *cause = text_string(&ssh->cause);
    bool no_login = status == SSH_ERROR && source->status.link != LINK_UP;
    bool refused = no_login && ssh->failure == FAILURE_REFUSED;
    bool temporary =
        ssh->is_relay || !ssh->opening || (no_login && ssh->failure == FAILURE_NETWORK);
    if (!*cause)
        cause = status == SSH_ERROR ? "ssh ended" : "the remote command ended";

    if (status == CHILD_NOT_RUN)
        source_fail(source, "cannot run ssh: is it installed?");
    else if (status == SHELL_NOT_FOUND)
        source_fail(source,
                    "profview was not found there: install it, or give its path in "
                    "--remote-command (%s)",
                    cause);
    else if (status == 0 && !ssh->is_relay)
        source->exhausted = true;
    else if (refused && !ssh->opening)
        source_fail(source, "%s%s Start profview again to log in.", cause,
                    cause[strlen(cause) - 1] == '.' ? "" : ".");
    else if (refused || !temporary)
        source_fail(source, "%s", cause);
    else
        retry_later(source, ssh, cause, no_login && ssh->failure == FAILURE_UNKNOWN);
}

static bool ssh_fetch(struct source *source)
{
    struct ssh *ssh = source->state;
    if (!ssh->child.pid) {
        if (monotonic_elapsed(ssh->retry_ms, ssh->ended_ns) && !source->stopped)
            start_ssh(source, ssh);
        return false;
    }
    read_errors(source, ssh);
    ssize_t length = source_read(source, ssh->child.data);
    if (length > 0) {
        come_up(source, ssh);
        return true;
    }
    if ((length < 0 && errno == EAGAIN) || source->stopped)
        return false;
    splitter_end(&source->splitter);
    int status = child_reap(&ssh->child, EXIT_PATIENCE_MS);
    read_errors(source, ssh);
    handle_exit(source, ssh, status);
    return true;
}

static void ssh_stop(struct source *source)
{
    const struct ssh *ssh = source->state;
    if (ssh->child.pid)
        shutdown(ssh->child.data, SHUT_RD);
}

static void ssh_sample(struct source *source, const char *runs)
{
    const struct ssh *ssh = source->state;
    if (ssh->child.pid && ssh->is_relay && source->status.link == LINK_UP)
        sample_request_send(ssh->child.data, runs);
}

static void ssh_close(struct source *source)
{
    struct ssh *ssh = source->state;
    child_free(&ssh->child);
    text_free(&ssh->cause);
}

/* Waits for as long as the user takes over ssh's questions. */
static void log_in(struct source *source, struct ssh *ssh)
{
    ssh->opening = true;
    start_ssh(source, ssh);
    while (ssh->child.pid && source->status.link == LINK_LOST) {
        struct pollfd ready[] = {{ssh->child.data, POLLIN, 0}, {ssh->child.errors, POLLIN, 0}};
        if (poll(ready, COUNT_OF(ready), -1) < 0)
            source_fail(source, "interrupted");
        else
            ssh_fetch(source);
    }
    ssh->opening = false;
}

static void ssh_open(struct source *source, const char *url)
{
    struct ssh *ssh = source->state;
    source->status.link = LINK_LOST;
    if (ssh_route_find(&ssh->route, address_after_scheme(url, "ssh")))
        log_in(source, ssh);
    else
        source_fail(source, "write ssh://[USER@]HOST[:PORT], with plain names");
}

const struct source_kind ssh_kind = {
    .state_size = sizeof(struct ssh),
    .live = true,
    .open = ssh_open,
    .fetch = ssh_fetch,
    .stop = ssh_stop,
    .sample = ssh_sample,
    .close = ssh_close,
};
