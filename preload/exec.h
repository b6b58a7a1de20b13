/* What is said when a launcher starts a program. */
#pragma once

/* From now on execve makes no call but its own, since a seccomp filter might kill for that. */
void exec_expect_filter(void);
