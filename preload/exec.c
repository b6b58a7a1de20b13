/* Says so when a launcher starts a static program, which would run and never show. */
#include "preload/exec.h"

#include "preload/call.h"
#include "preload/real.h"
#include "preload/start.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static bool may_have_filter;

void exec_expect_filter(void)
{
    __atomic_store_n(&may_have_filter, true, __ATOMIC_RELAXED);
}

/* The dynamic linker names no other either, and may be what starts the program. */
static bool is_static(const char *path)
{
    int file = strstr(path, "ld-linux") ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    bool found = read(file, &header, sizeof header) == sizeof header &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                 header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; found && i < header.e_phnum; i++)
        found = pread(file, &segment, sizeof segment,
                      (off_t)(header.e_phoff + i * sizeof segment)) == sizeof segment &&
                segment.p_type != PT_INTERP;
    close(file);
    return found;
}

/* Shells call this one. It must be safe after a vfork. */
EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    static char before[] = "profview run: ";
    static char after[] = " is statically linked, so it runs unprofiled\n";
    if (start_may_be_launcher() && !__atomic_load_n(&may_have_filter, __ATOMIC_RELAXED) &&
        access(path, X_OK) == 0 && is_static(path)) {
        struct iovec parts[] = {
            {before, strlen(before)}, {(char *)path, strlen(path)}, {after, strlen(after)}};
        (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    }
    return REAL(execve)(path, argv, envp);
}
