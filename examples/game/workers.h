/* A small pool of threads that share a job with the caller. */
#pragma once

#include <stddef.h>

/* Does the items from `first` up to, but not including, `end`. */
typedef void workers_job(size_t first, size_t end);

void workers_start(void);
void workers_stop(void);

/* Splits `count` items between the workers and this thread, and returns when all are done. */
void workers_run(workers_job *job, size_t count);
