/* Finds a program, and says beforehand why it could not be profiled: it would run and never show.
 */
#include "viewer/cmd/run_program.h"

#include "viewer/cmd/command.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

/* 0, or why not as an errno. */
static int check_runnable(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

bool program_find(const char *name, struct text *path)
{
    if (strchr(name, '/')) {
        int error = check_runnable(name);
        text_add(path, name);
        return !error || command_refuse("cannot run %s: %s", name, strerror(error));
    }
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/bin:/usr/bin";; next++) {
        int length = (int)strcspn(next, ":");
        text_truncate(path, 0);
        text_addf(path, "%.*s/%s", length ? length : 1, length ? next : ".", name);
        if (!check_runnable(text_string(path)))
            return true;
        next += length;
        if (!*next)
            break;
    }
    if (!check_runnable(name))
        return command_refuse("there is no %s in PATH: for the one here, write ./%s", name, name);
    return command_refuse("there is no program '%s' in PATH", name);
}

/* How it would gain privileges, or NULL. */
static const char *privilege_of(const char *path)
{
    struct stat file;
    struct statvfs mount;
    if (stat(path, &file) != 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (file.st_mode & S_ISUID && file.st_uid != getuid())
        return "is set-user-ID";
    if (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid())
        return "is set-group-ID";
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? "has file capabilities"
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

static bool elf_takes_preload(const char *path, int file, const Elf64_Ehdr *header)
{
    char linker[PATH_MAX] = "";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
        return command_refuse("%s is built for another architecture, and this libprof is for "
                              "64-bit " OWN_MACHINE_NAME,
                              path);
    if (!read_linker(file, header, linker))
        return command_refuse("%s is statically linked, so no library can be loaded into it: link "
                              "it without -static",
                              path);
    if (strstr(linker, "ld-musl"))
        return command_refuse("%s is linked with musl, and libprof needs glibc", path);
    return true;
}

bool program_takes_preload(const char *path)
{
    /* A script passes: what it starts may well be profiled, and its own mode bits do nothing. */
    Elf64_Ehdr header = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_elf = file >= 0 && read(file, &header, sizeof header) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    bool takes = !is_elf || elf_takes_preload(path, file, &header);
    const char *privilege = is_elf || file < 0 ? privilege_of(path) : NULL;
    if (file >= 0)
        close(file);
    if (takes && privilege)
        return command_refuse("%s %s, so the system would not preload a library into it: run a "
                              "plain copy of it",
                              path, privilege);
    return takes;
}
