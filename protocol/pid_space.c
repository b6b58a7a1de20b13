/* Tells whether a pid in a summary means anything here. */
#include "protocol/pid_space.h"

#include "protocol/containers/map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t pid_space_read(void)
{
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) != 0)
        return 0;
    /* Raw system calls, for the reason given in libprof/base/syscalls.h. */
    long file =
        syscall(SYS_openat, AT_FDCWD, "/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    char boot[64];
    ssize_t length = syscall(SYS_read, file, boot, sizeof boot);
    syscall(SYS_close, file);
    return length > 0 ? hash_bytes(pid_namespace.st_ino, boot, (size_t)length) >> 16 : 0;
}
