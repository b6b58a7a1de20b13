/* Ends sampling for good. */
#include "libprof/base/veto.h"

#include "libprof/base/atomic.h"
#include "libprof/base/clock_source.h"
#include "libprof/base/event.h"

enum {
    MOST_WAIT_MS = 2000
};

/* Each side changes its own and then reads the other's, all in one order. */
static const char *first_reason;
static int samplers;

void veto_set(const char *reason)
{
    COMPARE_SWAP(first_reason, &(const char *){NULL}, reason);
}

void veto_sampling(const char *reason)
{
    veto_set(reason);
    for (int ms = 0; ms < MOST_WAIT_MS && ATOMIC_ADD(samplers, 0); ms++)
        event_sleep(NS_PER_MS);
}

const char *veto_reason(void)
{
    return __atomic_load_n(&first_reason, __ATOMIC_SEQ_CST);
}

void veto_sampler_begins(void)
{
    (void)EXCHANGE(samplers, 1);
}

void veto_sampler_ends(void)
{
    STORE_RELEASE(samplers, 0);
}
