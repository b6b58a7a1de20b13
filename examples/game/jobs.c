/* The frame's wait for its jobs is part of the frame's work, and has a plain scope. A worker's wait
 * for a job has none: outside any scope, it is in no figure. Nothing tells libprof which job a
 * frame waits for: it finds that out when the frame is slow. */
#include "examples/game/jobs.h"

#include <err.h>
#include <errno.h>
#include <prof.h>
#include <pthread.h>

static struct worker {
    pthread_t thread;
    int index;
} workers[WORKER_COUNT];

/* The lock guards the batch and `stopping`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_ready = PTHREAD_COND_INITIALIZER, batch_done = PTHREAD_COND_INITIALIZER;
static struct batch {
    job_function *function;
    int count, taken, done;
} batch;
static bool stopping;

static void run_next_job(int worker)
{
    job_function *function = batch.function;
    int item = batch.taken++;

    pthread_mutex_unlock(&lock);
    function(item, worker);
    pthread_mutex_lock(&lock);

    if (++batch.done == batch.count)
        pthread_cond_broadcast(&batch_done);
}

static void *worker_main(void *argument)
{
    const struct worker *worker = argument;
    /* Threads whose names differ only by a number are shown together, as "worker-*". */
    char name[16];
    snprintf(name, sizeof name, "worker-%c", '1' + worker->index);
    pthread_setname_np(pthread_self(), name);

    pthread_mutex_lock(&lock);
    while (!stopping) {
        if (batch.taken < batch.count)
            run_next_job(worker->index);
        else
            pthread_cond_wait(&job_ready, &lock);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

void jobs_start(void)
{
    for (int i = 0; i < WORKER_COUNT; i++) {
        workers[i].index = i;
        errno = pthread_create(&workers[i].thread, NULL, worker_main, &workers[i]);
        if (errno)
            err(2, "cannot start a worker thread");
    }
}

void jobs_stop(void)
{
    pthread_mutex_lock(&lock);
    stopping = true;
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&job_ready);
    for (int i = 0; i < WORKER_COUNT; i++)
        pthread_join(workers[i].thread, NULL);
}

void jobs_run(job_function *function, int count)
{
    /* The wait begins here, since a worker that is woken may take this thread's core. */
    PROF_SCOPE("Wait for Jobs");
    pthread_mutex_lock(&lock);
    batch = (struct batch){.function = function, .count = count};
    pthread_cond_broadcast(&job_ready);
    while (batch.done < batch.count)
        pthread_cond_wait(&batch_done, &lock);
    pthread_mutex_unlock(&lock);
}
