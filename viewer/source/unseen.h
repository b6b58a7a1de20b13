/* Profiled programs on this machine that the local source cannot hear, and the way to each. */
#pragma once

#include "protocol/containers/text.h"

#include <sys/types.h>

/* Adds printable lines on the programs of other users, or behind a private /tmp, or with another
 * PROF_DIR, each followed by an indented command; and on those that `profview run` could not
 * profile. With PROF_DIR set, only programs that use that folder count. It looks at every thread in
 * /proc, so do not call it often. */
void unseen_write(struct text *out);

/* Adds this process's own command line, as that user would run it with that PROF_DIR. */
void unseen_write_command(uid_t uid, gid_t gid, const char *dir, struct text *out);
