/* A small job system: a queue, and worker threads that take from it. */
#pragma once

enum {
    WORKER_COUNT = 2,
};

/* Does one item of a batch. No two jobs run at once with the same `worker`. */
typedef void job_function(int item, int worker);

/* Jobs that are waited for together. */
struct batch {
    job_function *function;
    int count, taken, done;
    struct batch *next;
};

void jobs_start(void);
void jobs_stop(void);

/* Queues a job for each of `count` items, at least one. The batch must last until jobs_wait. */
void jobs_submit(struct batch *batch, job_function *function, int count);
void jobs_wait(const struct batch *batch);
