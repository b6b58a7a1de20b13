/* A small job system: worker threads that take jobs until none is left. */
#pragma once

enum {
    WORKER_COUNT = 2,
};

/* Does one item of a batch. No two jobs run at once with the same `worker`. */
typedef void job_function(int item, int worker);

void jobs_start(void);
void jobs_stop(void);

/* Has the workers do a job for each of `count` items, and returns when all are done. */
void jobs_run(job_function *function, int count);
