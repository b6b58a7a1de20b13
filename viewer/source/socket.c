/* The sources that read a nanomsg socket: this user's programs, tcp:// and --listen. */
#include "protocol/socket_dir.h"
#include "viewer/base/or_die.h"
#include "viewer/base/sample_request.h"
#include "viewer/source/socket_helper.h"
#include "viewer/source/source.h"
#include "viewer/source/unseen.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DRAIN_PATIENCE_MS = 5000
};

struct socket_source {
    struct socket_helper helper;
    struct text input; /* from the helper: a header, its message, and so on */
    size_t taken;
};

static void pass_on_report(void *context, const char *message)
{
    struct source *source = context;
    const struct socket_source *state = source->state;
    source_warn(source, "%s", message);
    if (state->helper.failed)
        source_end(source, LINK_FAILED);
}

static void update_link(struct source *source, struct socket_helper *helper)
{
    if (socket_helper_start(helper)) {
        source_watch(source, helper->child.data);
        source_watch(source, helper->child.errors);
    }
    socket_helper_read_status(helper);
    if (!helper->failed)
        source->status.link = helper->up ? LINK_UP : LINK_LOST;
}

static bool take_message(struct source *source, struct socket_source *state)
{
    struct wire_header header;
    const char *next = text_string(&state->input) + state->taken;
    size_t waiting = text_length(&state->input) - state->taken;
    if (waiting < sizeof header)
        return false;
    memcpy(&header, next, sizeof header);
    if (waiting < sizeof header + header.length)
        return false;
    splitter_add(&source->splitter, next + sizeof header, header.length);
    splitter_end(&source->splitter);
    state->taken += sizeof header + header.length;
    source->status.bytes_read += header.length;
    source->began_ns = header.began_ns;
    source->fetched_ns = header.received_ns;
    return true;
}

static bool socket_fetch(struct source *source)
{
    struct socket_source *state = source->state;
    struct socket_helper *helper = &state->helper;
    if (take_message(source, state))
        return true;
    if (!source->stopped)
        update_link(source, helper);
    if (!helper->child.pid)
        return false;
    if (source->stopped && helper->up)
        poll(&(struct pollfd){helper->child.data, POLLIN, 0}, 1, DRAIN_PATIENCE_MS);

    char bytes[128 << 10];
    ssize_t length = read(helper->child.data, bytes, sizeof bytes);
    if (length < 0 && errno == EAGAIN)
        return false;
    /* A message that the helper's end has cut off is dropped. */
    text_drop(&state->input, length > 0 ? state->taken : text_length(&state->input));
    state->taken = 0;
    if (length > 0)
        text_add_bytes(&state->input, bytes, (size_t)length);
    else
        socket_helper_reap(helper);
    or_die(!state->input.failed);
    return true;
}

static void socket_await(struct source *source)
{
    struct socket_source *state = source->state;
    socket_helper_await(&state->helper);
    update_link(source, &state->helper);
}

/* The helper then hands over what it has queued, and ends. */
static void socket_stop(struct source *source)
{
    const struct socket_source *state = source->state;
    if (state->helper.child.pid)
        shutdown(state->helper.child.data, SHUT_WR);
}

static void socket_close(struct source *source)
{
    struct socket_source *state = source->state;
    socket_helper_close(&state->helper);
    text_free(&state->input);
}

/* Returns the address as the helper has it. */
static const char *open_helper(struct source *source, enum wire_role role, const char *address)
{
    struct socket_helper *helper = &((struct socket_source *)source->state)->helper;
    *helper = (struct socket_helper){.role = role, .report = pass_on_report, .context = source};
    if (socket_helper_open(helper, address))
        update_link(source, helper);
    return text_string(&helper->address);
}

/* Whoever names another user's folder wants to see that user's programs. */
static bool refuse_anothers_folder(struct source *source, const char *dir)
{
    struct stat folder;
    if (!dir || stat(dir, &folder) != 0 || !S_ISDIR(folder.st_mode) || folder.st_uid == geteuid() ||
        (folder.st_mode & (S_IWGRP | S_IWOTH)))
        return false;
    const struct passwd *owner = getpwuid(folder.st_uid);
    struct text command = {0};
    unseen_write_command(folder.st_uid, owner ? owner->pw_gid : folder.st_gid, dir, &command);
    source_fail(source, "the folder belongs to another user; to see that user's programs, run: %s",
                text_string(&command));
    text_free(&command);
    return true;
}

static void local_open(struct source *source, const char *name)
{
    (void)name;
    struct text dir = {0};
    socket_dir_write(getenv("PROF_DIR"), &dir);
    const struct passwd *user = getpwuid(geteuid());
    if (user)
        source_label(source, "local (%s, user %s)", text_string(&dir), user->pw_name);
    else
        source_label(source, "local (%s, user %u)", text_string(&dir), geteuid());
    if (!refuse_anothers_folder(source, getenv("PROF_DIR")))
        open_helper(source, WIRE_LOCAL, text_string(&dir));
    text_free(&dir);
}

static void local_sample(struct source *source, const char *runs)
{
    const struct socket_source *state = source->state;
    if (state->helper.child.pid)
        sample_request_send(state->helper.child.data, runs);
}

static void tcp_open(struct source *source, const char *url)
{
    source_label(source, "%s", open_helper(source, WIRE_DIAL, url));
}

static void listen_open(struct source *source, const char *address)
{
    source_label(source, "--listen %s", address);
    source_label(source, "--listen %s", open_helper(source, WIRE_COLLECT, address));
}

#define SOCKET_KIND(open_function, sample_function)                                               \
    {                                                                                             \
        .state_size = sizeof(struct socket_source), .live = true, .open = (open_function),        \
        .await = socket_await, .fetch = socket_fetch, .stop = socket_stop, .close = socket_close, \
        .sample = (sample_function),                                                              \
    }

const struct source_kind local_kind = SOCKET_KIND(local_open, local_sample);
const struct source_kind tcp_kind = SOCKET_KIND(tcp_open, NULL);
const struct source_kind listen_kind = SOCKET_KIND(listen_open, NULL);
