/* What is usual for the first request of a path in the children of one parent. A server that forks
 * for each request has nothing else to judge it by. Times are in ticks. */
#pragma once

#include "libprof/measure/blame.h"
#include "libprof/measure/cpu_meter.h"

/* Call the first before each fork, and the second in the child. */
void siblings_before_fork(void);
void siblings_after_fork(void);

/* Learns from this process's first request of the path. If that is slow beside the others, it fills
 * in what is usual, and returns true. */
bool siblings_judge(const struct symbol *path, const struct blames *parts,
                    struct ended_frame *request);

/* Fills in the usual of a slow one's parts, if that is known, and sorts them by it. */
void siblings_find_usual(const struct symbol *path, struct blames *parts);
