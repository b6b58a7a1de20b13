/* How libdw finds a module's file, and its separate debug file. Its usual way would ask a
 * debuginfod server, from inside the program. */
#include "libprof/sample/debug_file.h"

#include "libprof/base/syscalls.h"
#include "libprof/sample/snapshot.h"
#include "protocol/containers/array.h"

#include <stdio.h>

static bool is_the_program(const char *name)
{
    char own[PATH_MAX] = "";
    return readlink("/proc/thread-self/exe", own, sizeof own - 1) > 0 && strcmp(own, name) == 0;
}

/* The file is read, not mapped: a plugin that has been unloaded may be overwritten at any time. */
static int find_elf(Dwfl_Module *module, void **own, const char *name, Dwarf_Addr base, char **path,
                    Elf **elf)
{
    char start[SELFMAG];
    if (file_is_data(start, memory_read(start, base, sizeof start)))
        return -1; /* the program's data, which a stray address may lie in */
    struct stat found;
    const char *where = is_the_program(name) ? "/proc/thread-self/exe" : name;
    if (stat(where, &found) != 0 || !S_ISREG(found.st_mode))
        return elfutils.dwfl_linux_proc_find_elf(module, own, name, base, path, elf);
    int file = sys_open(where, O_RDONLY);
    if (file >= 0) {
        *elf = elfutils.elf_begin(file, ELF_C_READ, NULL);
        *path = elfutils.strdup(name);
    }
    return file;
}

static bool has_checksum(int file, GElf_Word wanted)
{
    unsigned char bytes[4096];
    unsigned long sum = 0;
    for (ssize_t length; (length = sys_read(file, bytes, sizeof bytes)) > 0;)
        sum = elfutils.crc32(sum, bytes, (unsigned)length);
    return sum == wanted;
}

/* A debug file of another build would give wrong names. Not every linker adds a build id. */
static bool is_of_same_build(Dwfl_Module *module, int file, GElf_Word checksum)
{
    const unsigned char *wanted;
    const void *found;
    int length = elfutils.dwfl_module_build_id(module, &wanted, &(GElf_Addr){0});
    if (length <= 0)
        return has_checksum(file, checksum);
    Elf *elf = elfutils.elf_begin(file, ELF_C_READ, NULL);
    bool same = elf && elfutils.dwelf_elf_gnu_build_id(elf, &found) == length &&
                memcmp(wanted, found, (size_t)length) == 0;
    elfutils.elf_end(elf);
    return same;
}

/* By its build id, and then in the three folders where gdb looks for a debug link. */
static int find_debuginfo(Dwfl_Module *module, void **own, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found)
{
    static const char *const folders[][2] = {{"", ""}, {"", "/.debug"}, {"/usr/lib/debug", ""}};
    int file =
        elfutils.dwfl_build_id_find_debuginfo(module, own, name, base, path, link, checksum, found);
    const char *slash = path && link ? strrchr(path, '/') : NULL;
    for (size_t i = 0; file < 0 && slash && i < COUNT_OF(folders); i++) {
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s%.*s%s/%s", folders[i][0], (int)(slash - path),
                 path, folders[i][1], link);
        file = strcmp(candidate, path) != 0 ? sys_open(candidate, O_RDONLY | O_NONBLOCK) : -1;
        if (file >= 0 && is_of_same_build(module, file, checksum)) {
            *found = elfutils.strdup(candidate);
        } else if (file >= 0) {
            sys_close(file);
            file = -1;
        }
    }
    return file;
}

const Dwfl_Callbacks *debug_file_callbacks(void)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_debuginfo};
    return &callbacks;
}
