/* Programs with one very slow frame. */
#include "tests/host/scenario.h"

#include <semaphore.h>
#include <signal.h>

/* A shell wakes it again. */
SCENARIO(is_stopped_for_a_while)
{
    start_profiling();
    char command[160];
    snprintf(command, sizeof command,
             "(until grep -q '^State:.T' /proc/%d/status; do sleep 0.01; done; sleep 1; kill -CONT "
             "%d) &",
             (int)getpid(), (int)getpid());
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c): the text is ours */
    await_tick();
    for (int frame = 0; frame < 40; frame++) {
        prof_frame();
        PROF_SCOPE("/Step");
        if (frame == 20)
            raise(SIGSTOP);
        nap_ms(5);
    }
}

static sem_t asked, answered;

static void *do_jobs(void *unused)
{
    for (int frame = 0; frame < 40; frame++) {
        sem_wait(&asked);
        {
            PROF_SCOPE("/Pathfind");
            nap_ms(frame == 30 ? 1000 : 1);
        }
        sem_post(&answered);
    }
    return unused;
}

SCENARIO(waits_for_a_slow_job)
{
    pthread_t worker;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&worker, NULL, do_jobs, NULL);
    for (int frame = 0; frame < 40; frame++) {
        prof_frame();
        if (frame == 3)
            pthread_setname_np(worker, "worker");
        PROF_SCOPE("/WaitForJobs");
        sem_post(&asked);
        sem_wait(&answered);
    }
    pthread_join(worker, NULL);
}
