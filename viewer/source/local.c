/* This user's profiled programs as a source: a socket in PROF_DIR, which they find. */
#include "viewer/source/source.h"

#include "protocol/socket_dir.h"
#include "viewer/base/or_die.h"
#include "viewer/source/inbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nanomsg/nn.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    NAME_BYTES = sizeof "/01234567" SOCKET_SUFFIX - 1,
    CHECK_MS = 1000,
};

struct local {
    struct inbox *inbox;
    struct text dir;
    struct text path; /* of our socket, once it is bound */
    uint64_t checked_ns;
};

static bool is_dead_socket(const char *path)
{
    struct stat info;
    if (strlen(path) > SOCKET_MAX_PATH || lstat(path, &info) != 0 || !S_ISSOCK(info.st_mode))
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strlen(path));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool dead = connect(probe, (void *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return dead;
}

/* A killed viewer leaves its socket, which every program would then try twice a second. */
static void remove_dead_sockets(const char *dir)
{
    DIR *folder = opendir(dir);
    if (!folder)
        return;
    struct text path = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        text_truncate(&path, 0);
        text_addf(&path, "%s/%s", dir, entry->d_name);
        if (suffix && strcmp(suffix, SOCKET_SUFFIX) == 0 && is_dead_socket(text_string(&path)))
            unlink(text_string(&path));
    }
    text_free(&path);
    closedir(folder);
}

static bool prepare_dir(struct source *source, const char *dir)
{
    const char *distrust;
    if (strlen(dir) + NAME_BYTES > SOCKET_MAX_PATH)
        source_fail(source, "the folder's path is too long for a socket: keep PROF_DIR to %d bytes",
                    SOCKET_MAX_PATH - NAME_BYTES);
    else if (mkdir(dir, 0700) != 0 && errno != EEXIST)
        source_fail(source, "cannot create the folder: %s", strerror(errno));
    else if ((distrust = socket_dir_distrust(dir)))
        source_fail(source, "the folder %s; set PROF_DIR to a private one", distrust);
    else if (faccessat(AT_FDCWD, dir, R_OK | W_OK | X_OK, AT_EACCESS) != 0)
        source_fail(source, "cannot use the folder: %s", strerror(errno));
    else
        remove_dead_sockets(dir);
    return !source->exhausted;
}

/* The socket gets its name only once it listens: until then, a viewer that starts at the same
 * moment would take it for dead. The name is random, as containers that share the folder may
 * share pids too. */
static void bind_socket(struct source *source, struct local *local)
{
    const char *dir = text_string(&local->dir);
    if (!prepare_dir(source, dir))
        return;
    uint32_t name = 0;
    or_die(getrandom(&name, sizeof name, 0) == sizeof name);
    char address[sizeof "ipc://" + SOCKET_MAX_PATH];
    snprintf(address, sizeof address, "ipc://%s/%08" PRIx32 ".new", dir, name);
    text_truncate(&local->path, 0);
    text_addf(&local->path, "%s/%08" PRIx32 SOCKET_SUFFIX, dir, name);
    if (nn_bind(inbox_socket(local->inbox), address) < 0 ||
        rename(address + strlen("ipc://"), text_string(&local->path)) != 0)
        source_fail(source, "cannot make a socket in the folder: %s", nn_strerror(errno));
}

static void check_up(struct source *source, struct local *local)
{
    uint64_t dropped = inbox_take_dropped(local->inbox);
    if (dropped)
        source_say(source, INBOX_DROPPED_FORMAT, dropped);
    /* Cleaners of /tmp remove the sockets of long-running viewers. */
    if (access(text_string(&local->path), F_OK) != 0)
        bind_socket(source, local);
}

static bool local_fetch(struct source *source)
{
    struct local *local = source->state;
    if (monotonic_elapsed(CHECK_MS, local->checked_ns)) {
        local->checked_ns = monotonic_ns();
        check_up(source, local);
    }
    struct inbox_message message;
    if (!inbox_take(local->inbox, &message))
        return false;
    splitter_add(&source->splitter, message.bytes, message.length);
    splitter_end(&source->splitter);
    source->fetched_ns = message.received_ns;
    return true;
}

static void local_stop(struct source *source)
{
    struct local *local = source->state;
    inbox_stop(local->inbox);
    local->checked_ns = 0;
}

static void local_close(struct source *source)
{
    struct local *local = source->state;
    if (text_length(&local->path))
        unlink(text_string(&local->path));
    if (local->inbox)
        inbox_close(local->inbox);
    text_free(&local->dir);
    text_free(&local->path);
    free(local);
}

static const struct source_kind local_kind = {
    .fetch = local_fetch,
    .stop = local_stop,
    .close = local_close,
};

static void label_local(struct source *source, const char *dir)
{
    const struct passwd *user = getpwuid(geteuid());
    struct text label = {0};
    if (user)
        text_addf(&label, "local (%s, user %s)", dir, user->pw_name);
    else
        text_addf(&label, "local (%s, user %u)", dir, geteuid());
    source_label(source, text_string(&label));
    text_free(&label);
}

void local_open(struct source *source)
{
    struct local *local = or_die(calloc(1, sizeof *local));
    source->state = local;
    source->kind = &local_kind;
    source->status.live = true;
    socket_dir_write(getenv("PROF_DIR"), &local->dir);
    label_local(source, text_string(&local->dir));
    local->inbox = inbox_open();
    if (!local->inbox) {
        source_fail(source, "cannot make a socket: %s", nn_strerror(errno));
        return;
    }
    source_watch(source, inbox_descriptor(local->inbox));
    bind_socket(source, local);
}
