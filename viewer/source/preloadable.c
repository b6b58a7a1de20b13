/* Whether the system would preload our library into a program. */
#include "viewer/source/preloadable.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#define OWN_MACHINE_NAME "aarch64"
#else
#define OWN_MACHINE EM_X86_64
#define OWN_MACHINE_NAME "x86-64"
#endif

#define PRIVILEGED ", so the system would not preload a library into it: run a plain copy of it"

static const char *privilege_obstacle(const char *path)
{
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is set-user-ID" PRIVILEGED;
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
        return "is set-group-ID" PRIVILEGED;
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0
               ? "has file capabilities" PRIVILEGED
               : NULL;
}

/* False if it names none. */
static bool read_linker(int file, const Elf64_Ehdr *header, char linker[PATH_MAX])
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment)
            return true; /* exec will say that it is damaged */
        if (segment.p_type == PT_INTERP)
            return pread(file, linker, PATH_MAX - 1, (off_t)segment.p_offset) > 0;
    }
    return false;
}

static const char *elf_obstacle(int file, const Elf64_Ehdr *header)
{
    char linker[PATH_MAX] = "";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
        return "is built for another architecture, and this libprof is for "
               "64-bit " OWN_MACHINE_NAME;
    if (!read_linker(file, header, linker))
        return "is statically linked, so no library can be loaded into it: link it without -static";
    return strstr(linker, "ld-musl") ? "is linked with musl, and libprof needs glibc" : NULL;
}

const char *preload_obstacle(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return privilege_obstacle(path);
    Elf64_Ehdr header;
    bool is_elf = read(file, &header, sizeof header) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    const char *obstacle = is_elf ? elf_obstacle(file, &header) : NULL;
    close(file);
    return obstacle || !is_elf ? obstacle : privilege_obstacle(path);
}
