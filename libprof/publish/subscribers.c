/* Finds the subscribers' sockets in the private folder. */
#include "libprof/publish/subscribers.h"

#include "libprof/base/settings.h"
#include "libprof/base/warning.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A killed viewer leaves its file behind, and nanomsg would dial that for ever. */
static bool is_alive(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strlen(path));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool alive =
        connect(probe, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN;
    close(probe);
    return alive;
}

static void consider(struct subscribers *subscribers, const char *dir, const struct dirent *file,
                     bool doubt)
{
    size_t length = strlen(file->d_name), suffix = strlen(SOCKET_SUFFIX);
    if (length < suffix || strcmp(file->d_name + length - suffix, SOCKET_SUFFIX) != 0)
        return;
    struct subscriber found = {.inode = file->d_ino, .endpoint = -1, .present = true};
    if ((size_t)snprintf(found.path, sizeof found.path, "%s/%s", dir, file->d_name) >=
        sizeof found.path) {
        warn_once(WARNING_DIR, "PROF_DIR %.200s is too long: a socket's path holds %d bytes", dir,
                  SOCKET_MAX_PATH);
        return;
    }
    for (struct subscriber *known = subscribers->items;
         known < subscribers->items + subscribers->count; known++) {
        if (known->inode == found.inode && strcmp(known->path, found.path) == 0) {
            known->present = !doubt || is_alive(known->path);
            return;
        }
    }
    if (subscribers->count < MAX_SUBSCRIBERS && is_alive(found.path))
        subscribers->items[subscribers->count++] = found;
}

void subscribers_look(struct subscribers *subscribers, bool doubt)
{
    for (size_t i = 0; i < subscribers->count; i++)
        subscribers->items[i].present = false;

    /* Each time, as the default goes by the user, which a server changes. */
    struct text dir = {0};
    socket_dir_write(settings.dir, &dir);
    const char *name = text_string(&dir);
    DIR *folder = opendir(name);
    const char *distrust = folder || (errno != ENOENT && errno != EMFILE && errno != ENFILE)
                               ? socket_dir_distrust(name)
                               : NULL;
    if (distrust)
        warn_once(WARNING_DIR, "the folder %.250s %s; no viewer there is served", name, distrust);
    for (const struct dirent *file; folder && !distrust && (file = readdir(folder));)
        consider(subscribers, name, file, doubt);
    if (folder)
        closedir(folder);
    text_free(&dir);
}
