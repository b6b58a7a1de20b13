/* A subscriber's socket in PROF_DIR. */
#include "viewer/source/wire/local_socket.h"

#include "viewer/base/or_die.h"
#include "viewer/source/wire/connections.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <nanomsg/nn.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    NAME_BYTES = sizeof "/01234567" SOCKET_SUFFIX - 1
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

/* Whether it is a dead socket, or the request for sampling of one that is dead or has gone. */
static bool is_left_over(char *path)
{
    char *suffix = strrchr(path, '.'), *socket = strstr(strrchr(path, '/'), SOCKET_SUFFIX ".");
    if (suffix && strcmp(suffix, SOCKET_SUFFIX) == 0)
        return is_dead_socket(path);
    if (!suffix || !socket || strcmp(suffix, SAMPLE_SUFFIX) != 0)
        return false;
    char *end = socket + strlen(SOCKET_SUFFIX);
    *end = '\0';
    bool orphaned = access(path, F_OK) != 0 || is_dead_socket(path);
    *end = '.';
    return orphaned;
}

/* A killed subscriber leaves its socket, which every program would then try twice a second. */
static void remove_left_overs(const char *dir)
{
    DIR *folder = opendir(dir);
    if (!folder)
        return;
    struct text path = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        text_truncate(&path, 0);
        text_addf(&path, "%s/%s", dir, entry->d_name);
        if (!path.failed && is_left_over(path.bytes.items))
            unlink(text_string(&path));
    }
    text_free(&path);
    closedir(folder);
}

/* systemd removes an empty folder from /tmp after some days, and a container that has it mounted
 * then never sees the new one. A file with the sticky bit is left alone, and so is its folder. */
static void keep_from_cleaners(const char *dir)
{
    char path[SOCKET_MAX_PATH + 1];
    snprintf(path, sizeof path, "%s/.keep", dir);
    mknod(path, S_IFREG | S_ISVTX | 0600, 0);
}

static bool prepare_dir(const char *dir, struct text *error)
{
    const char *fault;
    if (strlen(dir) + NAME_BYTES > SOCKET_MAX_PATH)
        text_addf(error, "the folder's path is too long for a socket: keep PROF_DIR to %d bytes",
                  SOCKET_MAX_PATH - NAME_BYTES);
    else if (mkdir(dir, 0700) != 0 && errno != EEXIST)
        text_addf(error, "cannot create the folder: %s", strerror(errno));
    else if ((fault = socket_dir_distrust(dir)))
        text_addf(error, "the folder %s; set PROF_DIR to a private one", fault);
    else if (faccessat(AT_FDCWD, dir, R_OK | W_OK | X_OK, AT_EACCESS) != 0)
        text_addf(error, "cannot use the folder: %s", strerror(errno));
    return !text_length(error);
}

/* The socket gets its name only once it listens: until then, a viewer that starts at the same
 * moment would take it for dead. The name is random, as containers that share the folder may
 * share pids too. */
void local_socket_keep_bound(struct local_socket *local, int socket, const char *dir,
                             struct text *error)
{
    if (access(local->path, F_OK) == 0 || !prepare_dir(dir, error))
        return;
    remove_left_overs(dir);
    const char *setting = getenv("PROF_DIR");
    if (!setting || !*setting)
        keep_from_cleaners(dir);

    uint32_t name = 0;
    or_die(getrandom(&name, sizeof name, 0) == sizeof name);
    char address[sizeof "ipc://" + SOCKET_MAX_PATH];
    snprintf(address, sizeof address, "ipc://%s/%08" PRIx32 ".new", dir, name);
    snprintf(local->path, sizeof local->path, "%s/%08" PRIx32 SOCKET_SUFFIX, dir, name);
    bool bound = nn_bind(socket, address) >= 0;
    if (bound)
        connections_configure();
    if (!bound || rename(address + strlen("ipc://"), local->path) != 0)
        text_addf(error, "cannot make a socket in the folder: %s", nn_strerror(errno));
}

/* `run` ends with a space, like each in `runs`. */
static bool is_among(const char *run, const char *runs)
{
    size_t length = strcspn(run, " ") + 1;
    for (; *runs; runs += strcspn(runs, " ") + 1)
        if (strncmp(runs, run, length) == 0)
            return true;
    return false;
}

static void write_request_path(const struct local_socket *local, const char *run,
                               char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s.%.*s" SAMPLE_SUFFIX, local->path, (int)strcspn(run, " "), run);
}

/* Each is made every time, as a cleaner may have removed it, or the socket has a new name. */
bool local_socket_sample(struct local_socket *local, const char *runs)
{
    if (!*local->path)
        return true;
    char path[PATH_MAX];
    const char *before = text_string(&local->sampled);
    for (const char *run = before; *run; run += strcspn(run, " ") + 1) {
        write_request_path(local, run, path);
        if (!is_among(run, runs))
            unlink(path);
    }
    int cause = 0;
    for (const char *run = runs; *run; run += strcspn(run, " ") + 1) {
        write_request_path(local, run, path);
        if (mknod(path, S_IFREG | 0600, 0) != 0 && errno != EEXIST && !is_among(run, before))
            cause = errno;
    }
    text_truncate(&local->sampled, 0);
    text_add(&local->sampled, runs);
    or_die(!local->sampled.failed);
    errno = cause;
    return !cause;
}

void local_socket_remove(struct local_socket *local)
{
    local_socket_sample(local, "");
    if (*local->path)
        unlink(local->path);
}
