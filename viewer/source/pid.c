/* Whether a process of this machine is still there. */
#include "viewer/source/pid.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* A main thread that has left through pthread_exit is a zombie too, while the others run on. */
static bool is_zombie(uint32_t pid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%u/status", pid);
    FILE *status = fopen(line, "re");
    if (!status)
        return false;
    bool zombie = false, alone = false;
    while (!alone && fgets(line, sizeof line, status)) {
        zombie |= strncmp(line, "State:\tZ", strlen("State:\tZ")) == 0;
        alone = strcmp(line, "Threads:\t1\n") == 0;
    }
    fclose(status);
    return zombie && alone;
}

bool pid_vanished(uint32_t pid)
{
    if (pid == 0 || pid > INT32_MAX)
        return false;
    /* Unlike /proc, which may hide other users' processes, this tells absent from forbidden. */
    return (kill((pid_t)pid, 0) != 0 && errno == ESRCH) || is_zombie(pid);
}
