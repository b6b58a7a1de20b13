/* Lists a folder. */
#include "libprof/base/folder.h"

#include "libprof/base/syscalls.h"

bool folder_open(struct folder *folder, const char *path)
{
    folder->file = sys_open(path, O_RDONLY | O_DIRECTORY);
    folder->next = folder->end = 0;
    return folder->file >= 0;
}

const struct dirent64 *folder_next(struct folder *folder)
{
    if (folder->next >= folder->end) {
        folder->next = 0;
        folder->end =
            syscall(SYS_getdents64, folder->file, folder->entries, sizeof folder->entries);
    }
    if (folder->end <= 0)
        return NULL;
    const struct dirent64 *entry = (const void *)(folder->entries + folder->next);
    folder->next += entry->d_reclen;
    return entry;
}

void folder_close(const struct folder *folder)
{
    sys_close(folder->file);
}
