/* For benchmarks that run profview: where it listens, and what it has used. */
#pragma once

#include "protocol/containers/text.h"
#include "protocol/socket_dir.h"

#include <err.h>
#include <glob.h>
#include <sys/resource.h>
#include <unistd.h>

/* Waits for a socket to appear in the folder, and returns its nanomsg address. */
static inline struct text await_viewer_address(const char *dir)
{
    struct text pattern = {0}, address = {0};
    glob_t found;
    text_addf(&pattern, "%s/*" SOCKET_SUFFIX, dir);
    for (int tries = 0; glob(text_string(&pattern), 0, NULL, &found) != 0; usleep(10000))
        if (++tries > 3000)
            errx(1, "no viewer listens in %s", dir);
    text_addf(&address, "ipc://%s", found.gl_pathv[0]);
    globfree(&found);
    text_free(&pattern);
    return address;
}

static inline double usage_cpu_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}
