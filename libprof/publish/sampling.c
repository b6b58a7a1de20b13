/* Starts and stops the sampler's thread. The publisher makes it, so it shares that one's
 * descriptors. */
#include "libprof/publish/sampling.h"

#include "libprof/base/atomic.h"
#include "libprof/base/veto.h"
#include "libprof/collect/collector.h"
#include "libprof/publish/own_thread.h"
#include "libprof/sample/sampler.h"
#include "libprof/sample/sandbox.h"

enum {
    LAST_SAMPLES_MS = 20
};

static struct sampling {
    pthread_t thread;
    bool started, tried;
    struct sampler_control control;
} sampling;

static void run_sampler(void)
{
    sampler_run(&sampling.control);
}

static void ask_to_stop(void)
{
    STORE_RELEASE(sampling.control.stop, true);
    sampler_wake();
}

/* NULL if there is none. */
static const char *find_obstacle(void)
{
    const char *fault = sandbox_fault();
    if (!fault && !veto_reason())
        sandbox_check_memory();
    return veto_reason() ? veto_reason() : fault;
}

void sampling_want(bool wanted)
{
    if (sampling.started && LOAD_ACQUIRE(sampling.control.finished))
        sampling.started = pthread_tryjoin_np(sampling.thread, NULL) != 0;
    if (!wanted && sampling.started)
        ask_to_stop();
    if (!wanted && sampling.tried)
        collector_set_sampling(false, NULL, 0);
    sampling.tried &= wanted;
    if (!wanted || sampling.started || sampling.tried)
        return;
    sampling.control = (struct sampler_control){.is_ours = own_thread_has_id};
    veto_sampler_begins();
    const char *fault = find_obstacle();
    sampling.started =
        !fault && own_thread_start(OWN_THREAD_SAMPLER, run_sampler, &sampling.thread) == 0;
    sampling.tried = true;
    if (sampling.started)
        return;
    veto_sampler_ends();
    collector_set_sampling(false, fault ? fault : "cannot start a thread", 0);
}

bool sampling_is_on(void)
{
    return sampling.started && !LOAD(sampling.control.finished);
}

void sampling_finish(bool wait)
{
    if (!sampling.started)
        return;
    STORE(sampling.control.keep_stacks, true);
    ask_to_stop();
    if (wait)
        pthread_join(sampling.thread, NULL);
    else
        own_thread_join_or_detach(sampling.thread, LAST_SAMPLES_MS);
    sampling.started = false;
}

void sampling_after_fork(void)
{
    sampling = (struct sampling){0};
    sampler_after_fork();
}
