/* Programs with many threads, and threads that end at awkward moments. */
#include "tests/host/scenario.h"

#include <semaphore.h>

static void *work_briefly(void *unused)
{
    work(3);
    return unused;
}

SCENARIO(has_10000_short_threads)
{
    start_profiling();
    long before = 0;
    for (int batch = 0; batch < 1000; batch++) {
        on_threads(10, work_briefly);
        before = batch == 100 ? status_of("VmRSS") : before;
    }
    PROF_GAUGE("/Growth", status_of("VmRSS") - before);
}

static sem_t inside;

static void *exit_in_scopes(void *unused)
{
    PROF_BEGIN("/Exited");
    PROF_SCOPE("Inner");
    pthread_exit(unused);
}

static void *wait_in_scope(void *unused)
{
    PROF_BEGIN("/Cancelled");
    sem_post(&inside);
    for (;; sched_yield())
        pthread_testcancel();
    return unused;
}

/* No call of the library is a cancellation point. */
static void *begin_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    work(1);
    prof_frame();
    sem_post(&inside);
    pthread_testcancel();
    return unused;
}

SCENARIO(ends_threads_in_scopes)
{
    sem_init(&inside, 0, 0);
    on_threads(1, begin_when_cancelled);
    CHECK(sem_trywait(&inside) == 0);
    start_profiling();
    on_threads(10, exit_in_scopes);
    for (int i = 0; i < 10; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, wait_in_scope, NULL) == 0);
        sem_wait(&inside);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static pthread_key_t late_key;

/* It asks to be run again, and so runs after the library's own destructor in the last round. */
static void work_in_destructor(void *value)
{
    work(1);
    pthread_setspecific(late_key, value);
}

static void *set_key(void *unused)
{
    pthread_setspecific(late_key, &late_key);
    return unused;
}

SCENARIO(has_scopes_in_key_destructors)
{
    start_profiling();
    CHECK(pthread_key_create(&late_key, work_in_destructor) == 0);
    on_threads(25, set_key);
    await_tick();
}

static void *stay_for_2_s(void *unused)
{
    PROF_SCOPE("/Long/Shared");
    nap_ms(2000);
    return unused;
}

SCENARIO(has_eight_workers_in_a_long_scope)
{
    start_profiling();
    uint64_t start = now_ms();
    on_threads(8, stay_for_2_s);
    PROF_GAUGE("/Elapsed", now_ms() - start);
}
