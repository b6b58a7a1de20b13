/* Lists a folder. opendir would call malloc. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

struct folder {
    int file;
    ssize_t next, end;
    _Alignas(struct dirent64) char entries[2048];
};

/* False, with errno set, if it cannot be read. */
bool folder_open(struct folder *folder, const char *path);

/* NULL after the last. */
const struct dirent64 *folder_next(struct folder *folder);

void folder_close(const struct folder *folder);
