/* A thread waits in its loop, but also for replies while it works, and for a moment here and there.
 * Only the first kind may end a frame, or the rate would be wrong and a lag would be cut up. */
#include "preload/event_loop.h"

#include "preload/modules.h"
#include "preload/place.h"
#include "preload/start.h"

#include <sys/param.h>

enum {
    POLL_CALLS = 3, /* before a poll is taken for a loop; and over so long: */
    POLL_TRIAL_MS = 100,
    GRAPHICS_TRIAL_MS = 5000, /* a game talks to the display server long before it presents */
    RETRY_MS = 50,
    SHORT_TIMEOUT_MS = 2,

    /* The loop is over when another site has had so many calls without it, for as long as it had
     * run, within these bounds. */
    CALLS_WITHOUT = 8,
    LEAST_ABSENCE_MS = 250,
    MOST_ABSENCE_MS = 5000,

    BYTES_PER_DESCRIPTOR = 64, /* the most that an array on the stack is taken to need */
};

static size_t distance(size_t a, size_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* A loop may wait in two branches, or keep its descriptors in an array of varying length. In an
 * interpreter, the depth of its stack changes as the code gets warm. */
static bool is_at(const struct wait_site *site, const struct call *call)
{
    if (site->kind != call->kind)
        return false;
    if (site->from != call->from)
        return site->stack == call->stack && site->object == call->object && call->timeout_ns &&
               (call->timeout_ns > SHORT_TIMEOUT_MS * MS) ==
                   (site->longest_timeout_ns > SHORT_TIMEOUT_MS * MS);
    if (site->object == call->object && call->timeout_ns)
        return true;
    return distance(site->stack, call->stack) <=
           BYTES_PER_DESCRIPTOR * distance(site->descriptors, call->descriptors);
}

static struct wait_site *find_or_replace(struct event_loop *loop, const struct call *call,
                                         uint64_t now_ns)
{
    struct wait_site *oldest = NULL;
    for (size_t i = 0; i < COUNT_OF(loop->sites); i++) {
        struct wait_site *site = &loop->sites[i];
        if (is_at(site, call))
            return site;
        if (site != loop->chosen && (!oldest || site->last_ns < oldest->last_ns))
            oldest = site;
    }
    *oldest = (struct wait_site){.kind = call->kind, .from = call->from, .first_ns = now_ns};
    return oldest;
}

static bool is_brief_poll_beside(const struct wait_site *site, const struct wait_site *other)
{
    return site->kind == CALL_POLL && site->longest_timeout_ns <= SHORT_TIMEOUT_MS * MS &&
           site->waited_ns < other->waited_ns;
}

/* A loop's wait comes before those of its handlers, and mostly higher on the stack. */
static bool outranks(const struct wait_site *a, const struct wait_site *b)
{
    if (is_brief_poll_beside(a, b) || is_brief_poll_beside(b, a))
        return is_brief_poll_beside(b, a);
    bool earlier = a->first_ns < b->first_ns;
    if (a->kind != b->kind)
        return a->kind == CALL_EPOLL ? earlier || a->stack >= b->stack
                                     : earlier && a->stack > b->stack;
    if (a->stack > b->stack && a->waited_ns > b->waited_ns)
        return true;
    return earlier && !(b->stack > a->stack && b->waited_ns > a->waited_ns / 2);
}

static bool has_ended(const struct wait_site *chosen, const struct wait_site *other)
{
    uint64_t absence_ns =
        MIN(MAX(chosen->last_ns - chosen->first_ns, LEAST_ABSENCE_MS * MS), MOST_ABSENCE_MS * MS);
    return other->calls_in_turn >= CALLS_WITHOUT && other->last_ns - chosen->last_ns > absence_ns;
}

static bool may_be_first(struct event_loop *loop, const struct wait_site *site,
                         const struct call *call)
{
    uint64_t age_ns = site->last_ns - site->first_ns;
    if (site->kind == CALL_POLL && (site->calls < POLL_CALLS || age_ns < POLL_TRIAL_MS * MS))
        return false;
    if (site->last_ns < loop->next_try_ns)
        return false;
    loop->next_try_ns = site->last_ns + RETRY_MS * MS;
    return start_for_loop(call->kind == CALL_POLL && !call->sets_mask) &&
           (age_ns >= GRAPHICS_TRIAL_MS * MS || !modules_have_graphics());
}

static bool becomes_the_loop(struct event_loop *loop, const struct wait_site *site,
                             const struct call *call)
{
    if (!loop->chosen)
        return may_be_first(loop, site, call);
    return site != loop->chosen && site->calls > 1 &&
           (outranks(site, loop->chosen) || has_ended(loop->chosen, site));
}

const void *event_loop_begin_wait(struct event_loop *loop, struct call *call)
{
    /* A call that cannot block counts only for a loop that is known, and has more to do. */
    if (!call->timeout_ns && !(loop->chosen && is_at(loop->chosen, call)))
        return NULL;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    struct wait_site *site = call->site = find_or_replace(loop, call, now_ns);
    site->stack = call->stack;
    site->object = call->object;
    site->descriptors = call->descriptors;
    site->last_ns = now_ns;
    site->longest_timeout_ns = MAX(site->longest_timeout_ns, call->timeout_ns);
    site->calls++;
    site->calls_in_turn = site->turn == loop->turns ? site->calls_in_turn + 1 : 1;
    site->turn = loop->turns;

    if (becomes_the_loop(loop, site, call)) {
        loop->chosen = site;
        loop->place = place_of_loop(site->from, site->stack + 8 * site->descriptors);
    }
    loop->turns += site == loop->chosen;
    return site == loop->chosen ? loop->place : NULL;
}

void event_loop_end_wait(struct wait_site *site)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    site->waited_ns += now_ns - site->last_ns;
    site->last_ns = now_ns;
}
