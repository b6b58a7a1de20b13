/* Another account's programs as a source: profview relay, run there through the user's own ssh. */
#include "viewer/source/source.h"

#include "protocol/address.h"
#include "viewer/base/or_die.h"
#include "viewer/source/child.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define RELAY_PREFIX "profview: "

enum {
    FIRST_RETRY_MS = 1000,
    LAST_RETRY_MS = 8000,
    EXIT_PATIENCE_MS = 1000,
    SHELL_NOT_FOUND = 127,
    SSH_ERROR = 255,
};

struct ssh {
    char *destination;              /* cut into the next three */
    const char *user, *host, *port; /* NULL leaves it to ssh's configuration */
    const char *command;
    struct child child;
    struct text cause; /* the child's latest words */
    bool opening;      /* this is the first attempt, in which ssh may ask questions */
    bool is_relay;     /* the command has greeted as one, so it is not meant to end */
    uint64_t retry_ns;
    int retry_ms;
};

/* ssh puts names into the shell text of a ProxyCommand, so only plain ones get that far. */
static bool is_plain(const char *name, const char *characters)
{
    return *name && *name != '-' && !name[strspn(name, characters)];
}

static bool parse_destination(struct ssh *ssh)
{
    char *host = ssh->destination, *at = strrchr(host, '@'), *slash = strchr(host, '/');
    if (slash && !slash[1])
        *slash = '\0';
    if (at) {
        *at = '\0';
        ssh->user = host;
        host = at + 1;
    }
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    char *rest = bracket ? bracket + 1 : strchrnul(host, ':');
    if (*rest == ':')
        ssh->port = rest + 1;
    else if (*rest)
        return false;
    *(bracket ? bracket : rest) = '\0';
    ssh->host = bracket ? host + 1 : host;
    return is_plain(ssh->host, NAME_CHARACTERS ":%") &&
           (!ssh->user || is_plain(ssh->user, NAME_CHARACTERS "@+")) &&
           (!ssh->port || is_plain(ssh->port, "0123456789"));
}

static void start_ssh(struct source *source, struct ssh *ssh)
{
    const char *arguments[20] = {
        "ssh",
        "-T",
        "-oRemoteCommand=none",
        "-oClearAllForwardings=yes",
        "-oConnectTimeout=10",
        /* A partition closes no connection: only asking finds it out. */
        "-oServerAliveInterval=2",
        "-oServerAliveCountMax=3",
    };
    const char **next = arguments;
    while (*next)
        next++;
    if (!ssh->opening)
        *next++ = "-oBatchMode=yes";
    if (ssh->user) {
        *next++ = "-l";
        *next++ = ssh->user;
    }
    if (ssh->port) {
        *next++ = "-p";
        *next++ = ssh->port;
    }
    *next++ = "--";
    *next++ = ssh->host;
    *next = ssh->command;

    text_truncate(&ssh->cause, 0);
    if (!child_start(&ssh->child, "ssh", arguments, ssh->opening)) {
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
    ssh->retry_ms = FIRST_RETRY_MS;
}

static void hear_notes(struct source *source, struct ssh *ssh)
{
    for (const char *note; (note = child_next_error(&ssh->child));) {
        bool is_up = source->status.link == LINK_UP;
        if (strncmp(note, RELAY_PREFIX RELAY_GREETING, strlen(RELAY_PREFIX RELAY_GREETING)) == 0) {
            ssh->is_relay = true;
            come_up(source, ssh);
        } else if (is_up && strncmp(note, RELAY_PREFIX, strlen(RELAY_PREFIX)) == 0) {
            source_warn(source, "%s", note + strlen(RELAY_PREFIX));
        } else if (*note) {
            text_truncate(&ssh->cause, 0);
            text_add_printable(&ssh->cause, note);
            /* Banners and warnings. ssh prompts on the terminal itself, so its "please try again"
             * would come through us only after the next prompt, and seem to answer that. */
            if (ssh->opening && !is_up && isatty(STDERR_FILENO) && !strstr(note, "try again"))
                fprintf(stderr, "%s\n", text_string(&ssh->cause));
        }
    }
}

static void retry_later(struct source *source, struct ssh *ssh, const char *cause)
{
    if (source->status.link == LINK_UP)
        source_warn(source, "link lost, trying again: %s", cause);
    else if (ssh->opening)
        source_warn(source, "%s; still trying", cause);
    source->status.link = LINK_LOST;
    ssh->retry_ns = monotonic_ns() + MS_IN_NS(ssh->retry_ms);
    if (ssh->retry_ms < LAST_RETRY_MS)
        ssh->retry_ms *= 2;
}

/* What waiting may cure is tried again. A refused login is not: repeating it gets a user banned. */
static void conclude(struct source *source, struct ssh *ssh, int wait_status)
{
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : SSH_ERROR;
    const char *cause = text_string(&ssh->cause);
    bool refused = status == SSH_ERROR && source->status.link != LINK_UP &&
                   (strstr(cause, "Permission denied") || strstr(cause, "verification failed"));
    bool passing = ssh->is_relay || !ssh->opening || strstr(cause, "connect to host");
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
        source_fail(source, "%s Start profview again to log in.", cause);
    else if (refused || !passing)
        source_fail(source, "%s", cause);
    else
        retry_later(source, ssh, cause);
}

static bool ssh_fetch(struct source *source)
{
    struct ssh *ssh = source->state;
    if (!ssh->child.pid) {
        if (monotonic_ns() >= ssh->retry_ns && !source->stopped)
            start_ssh(source, ssh);
        return false;
    }
    hear_notes(source, ssh);
    ssize_t length = source_read(source, ssh->child.data);
    if (length > 0) {
        come_up(source, ssh);
        return true;
    }
    if ((length < 0 && errno == EAGAIN) || source->stopped)
        return false;
    splitter_end(&source->splitter);
    int status = child_reap(&ssh->child, EXIT_PATIENCE_MS);
    hear_notes(source, ssh);
    conclude(source, ssh, status);
    return true;
}

static void ssh_stop(struct source *source)
{
    const struct ssh *ssh = source->state;
    if (ssh->child.pid)
        shutdown(ssh->child.data, SHUT_RD);
}

static void ssh_close(struct source *source)
{
    struct ssh *ssh = source->state;
    child_free(&ssh->child);
    text_free(&ssh->cause);
    free(ssh->destination);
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
    ssh->destination = or_die(strdup(address_after_scheme(url, "ssh")));
    ssh->command = source->remote_command ? source->remote_command : "profview relay";
    ssh->retry_ms = FIRST_RETRY_MS;
    source->status.link = LINK_LOST;
    if (parse_destination(ssh))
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
    .close = ssh_close,
};
