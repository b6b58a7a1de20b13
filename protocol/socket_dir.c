/* The private folder where subscribers bind their sockets and publishers find them. */
#include "protocol/socket_dir.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void socket_dir_write(const char *setting, struct text *out)
{
    if (setting && *setting)
        text_add(out, setting);
    else
        text_addf(out, "/tmp/libprof-%u", (unsigned)geteuid());
}

const char *socket_dir_distrust(const char *dir)
{
    /* Whoever owns a link can point it elsewhere between this check and the connection. */
    struct stat link, folder;
    if (lstat(dir, &link) != 0 || stat(dir, &folder) != 0)
        return errno == ENOENT ? "does not exist" : "cannot be reached";
    if (!S_ISDIR(folder.st_mode))
        return "is not a folder";
    if (folder.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0))
        return "belongs to another user";
    if (folder.st_mode & (S_IWGRP | S_IWOTH))
        return "can be written by other users";
    return NULL;
}
