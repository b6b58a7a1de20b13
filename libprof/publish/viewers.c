/* Finds the viewers, and any other subscribers, by their sockets in the private folder. */
#include "libprof/publish/viewers.h"

#include "libprof/base/folder.h"
#include "libprof/base/settings.h"
#include "libprof/base/syscalls.h"
#include "libprof/base/warning.h"

#include <errno.h>
#include <stdio.h>
#include <sys/un.h>

/* A killed viewer leaves its file behind, and nanomsg would dial that for ever. */
static bool is_alive(struct viewer *viewer)
{
    const char *path = viewer->address + strlen("ipc://");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strlen(path));
    int probe = sys_socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    /* One whose queue is full may be suspended, which only its pid would show: exit would wait. */
    bool alive =
        sys_connect(probe, &address, sizeof address) == 0 || (errno == EAGAIN && viewer->pid);
    struct ucred listener = {0};
    syscall(SYS_getsockopt, probe, SOL_SOCKET, SO_PEERCRED, &listener,
            &(socklen_t){sizeof listener});
    viewer->pid = listener.pid ? listener.pid : viewer->pid;
    sys_close(probe);
    return alive;
}

static void add_or_keep(struct viewers *viewers, const char *dir, const struct dirent64 *file,
                        bool probe_known)
{
    size_t length = strlen(file->d_name), suffix = strlen(SOCKET_SUFFIX);
    if (length < suffix || strcmp(file->d_name + length - suffix, SOCKET_SUFFIX) != 0)
        return;
    struct viewer found = {.inode = file->d_ino, .endpoint = -1, .present = true};
    if ((size_t)snprintf(found.address, sizeof found.address, "ipc://%s/%s", dir, file->d_name) >=
        sizeof found.address) {
        warn_once(WARNING_DIR, "PROF_DIR %.200s is too long: a socket's path holds %d bytes", dir,
                  SOCKET_MAX_PATH);
        return;
    }
    for (struct viewer *known = viewers->items; known < viewers->items + viewers->count; known++) {
        if (known->inode == found.inode && strcmp(known->address, found.address) == 0) {
            known->present = !probe_known || is_alive(known);
            return;
        }
    }
    if (viewers->count < MAX_VIEWERS && is_alive(&found))
        viewers->items[viewers->count++] = found;
}

void viewers_look(struct viewers *viewers, bool probe_known)
{
    for (size_t i = 0; i < viewers->count; i++)
        viewers->items[i].present = false;

    /* Each time, as the default goes by the user, which a server changes. */
    struct text dir = {0};
    socket_dir_write(settings.dir, &dir);
    const char *name = text_string(&dir);
    struct folder folder;
    bool opened = folder_open(&folder, name);
    const char *distrust = opened || (errno != ENOENT && errno != EMFILE && errno != ENFILE)
                               ? socket_dir_distrust(name)
                               : NULL;
    if (distrust)
        warn_once(WARNING_DIR, "the folder %.250s %s; no viewer there is served", name, distrust);
    for (const struct dirent64 *file; opened && !distrust && (file = folder_next(&folder));)
        add_or_keep(viewers, name, file, probe_known);
    if (opened)
        folder_close(&folder);
    text_free(&dir);
}

bool viewer_wants_samples(const struct viewer *viewer, const char *run)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%s" SAMPLE_SUFFIX, viewer->address + strlen("ipc://"), run);
    return access(path, F_OK) == 0;
}
