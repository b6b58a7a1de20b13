/* A small pool of threads. The frame's wait for its workers is part of the frame's work, and has a
 * scope. A worker's wait for a job has none: outside any scope, it is in no figure. */
#include "examples/game/workers.h"

#include <err.h>
#include <errno.h>
#include <prof.h>
#include <pthread.h>

enum {
    WORKERS = 2,
    SHARES = WORKERS + 1,
};

static struct worker {
    pthread_t thread;
    size_t share;
} workers[WORKERS];

/* The barriers order every access to the job. A NULL job ends the workers. */
static pthread_barrier_t job_ready, job_done;
static workers_job *current_job;
static size_t current_count;

static void do_share(size_t share)
{
    current_job(current_count * share / SHARES, current_count * (share + 1) / SHARES);
}

static void *worker_main(void *argument)
{
    const struct worker *worker = argument;
    /* A thread goes by the name it has at its first scope. Those that share one are summed. */
    pthread_setname_np(pthread_self(), "worker");
    for (;;) {
        pthread_barrier_wait(&job_ready);
        if (!current_job)
            return NULL;
        do_share(worker->share);
        pthread_barrier_wait(&job_done);
    }
}

void workers_start(void)
{
    pthread_barrier_init(&job_ready, NULL, SHARES);
    pthread_barrier_init(&job_done, NULL, SHARES);
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].share = i + 1;
        errno = pthread_create(&workers[i].thread, NULL, worker_main, &workers[i]);
        if (errno)
            err(2, "cannot start a worker thread");
    }
}

void workers_stop(void)
{
    current_job = NULL;
    pthread_barrier_wait(&job_ready);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);
}

void workers_run(workers_job *job, size_t count)
{
    current_job = job;
    current_count = count;
    pthread_barrier_wait(&job_ready);
    do_share(0);
    PROF_SCOPE("Wait for Jobs");
    pthread_barrier_wait(&job_done);
}
