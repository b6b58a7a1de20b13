/* Forks and nanomsg take turns. Each side announces itself and then looks for the other, so at
 * least one of them sees that it has to wait. */
#include "libprof/publish/turns.h"

#include "libprof/base/clock.h"
#include "libprof/base/guard.h"

enum {
    FORK_WAIT_MS = 90,
    INSISTENT_FORK_WAIT_MS = 2000,
    PUBLISHER_WAIT_MS = 40,
};

static struct turns {
    uint32_t forks_waiting, forks_under_way; /* the forking threads write these */
    uint32_t claimed;                        /* the publisher's: new forks must wait */
    bool taken;                              /* the publisher's: nanomsg may be in any state */
    bool insistent;                          /* the publisher's */
    bool missed;
    struct bell bell; /* rings when one of the first three may have become 0 */
} turns;

static void count_down(uint32_t *word)
{
    ATOMIC_ADD(*word, -1);
    bell_ring(&turns.bell);
}

bool turn_take(void)
{
    uint64_t deadline_ns = clock_monotonic_ns() + PUBLISHER_WAIT_MS * NS_PER_MS;
    bell_await_zero(&turns.bell, &turns.forks_waiting, deadline_ns);
    ATOMIC_ADD(turns.claimed, 1);
    if (!bell_await_zero(&turns.bell, &turns.forks_under_way, deadline_ns)) {
        turn_give_back();
        return false;
    }
    (void)EXCHANGE(turns.taken, true);
    return true;
}

void turn_give_back(void)
{
    STORE_RELEASE(turns.taken, false);
    count_down(&turns.claimed);
}

void turn_insist(void)
{
    STORE(turns.insistent, true);
}

bool turn_is_wanted(void)
{
    return LOAD_ACQUIRE(turns.forks_waiting);
}

bool turn_was_missed(void)
{
    return turns.missed;
}

static uint64_t fork_deadline_ns(uint64_t start_ns)
{
    return start_ns + (LOAD(turns.insistent) ? INSISTENT_FORK_WAIT_MS : FORK_WAIT_MS) * NS_PER_MS;
}

void turn_before_fork(struct bell *publisher_bell)
{
    GUARDED;
    uint64_t start_ns = clock_monotonic_ns();
    ATOMIC_ADD(turns.forks_under_way, 1);
    while (ATOMIC_ADD(turns.claimed, 0) && clock_monotonic_ns() < fork_deadline_ns(start_ns)) {
        ATOMIC_ADD(turns.forks_waiting, 1);
        count_down(&turns.forks_under_way);
        bell_ring(publisher_bell);
        bell_await_zero(&turns.bell, &turns.claimed, fork_deadline_ns(start_ns));
        ATOMIC_ADD(turns.forks_under_way, 1);
        count_down(&turns.forks_waiting);
    }
}

void turn_fork_done(void)
{
    count_down(&turns.forks_under_way);
}

void turn_after_fork(void)
{
    turns = (struct turns){.missed = turns.missed || turns.taken};
}
