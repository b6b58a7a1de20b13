/* Time as scopes measure it: the counter's rate, its jumps, and pauses. */
#include "libprof/base/clock.h"

#include "libprof/base/atomic.h"

#define RATE_ONE (1ULL << 32)
#define MAX_GAP_MS 250
#define JUMP_NS (100 * NS_PER_MS) /* the least disagreement between the clocks that is a jump */

/* The monotonic clock read `ns` at some moment from `ticks` to `ticks + blur`. */
struct pair {
    uint64_t ticks, blur, ns;
};

struct anchor {
    uint64_t ticks, ns, jumped;
};

struct clock_facts clock_facts;

static uint64_t rate = RATE_ONE; /* nanoseconds a tick, with 32 bits of fraction */
static struct pair origin;       /* where the present run without a jump began */

/* clock_tune fills the anchor that is not in use, then releases its number: so a reader never
 * waits for it. Each release there pairs with an acquire in read_anchor. */
static struct anchor anchors[2];
static uint64_t anchor_number;

/* Bit 0 says paused. The rest is then the profile time; otherwise the ticks spent paused. */
static uint64_t pause_word;

static struct pair read_pair(void)
{
    struct pair pair = {.ticks = clock_ticks()};
    pair.ns = clock_monotonic_ns();
    pair.blur = clock_ticks() - pair.ticks;
    return pair;
}

/* The best of a few, in case one is interrupted. */
static struct pair read_sharp_pair(void)
{
    struct pair best = read_pair();
    for (int i = 0; i < 4; i++) {
        struct pair next = read_pair();
        best = next.blur < best.blur ? next : best;
    }
    return best;
}

static uint64_t rate_between(struct pair from, struct pair to)
{
    uint64_t ticks = saturating_sub(to.ticks + to.blur / 2, from.ticks + from.blur / 2);
    return ticks ? (uint64_t)((unsigned __int128)(to.ns - from.ns) * RATE_ONE / ticks) : 0;
}

/* Waits until the blur at both ends is a small part of the time between them. A counter that is
 * too coarse or too slow to read for that in half a millisecond is no better than the clock. */
static bool calibrate(void)
{
    origin = read_sharp_pair();
    for (uint64_t step = UINT32_MAX, before = origin.ticks;;) {
        struct pair now = read_sharp_pair();
        step = now.ticks != before && now.ticks - before < step ? now.ticks - before : step;
        before = now.ticks;
        /* A counter that stands still during a reading is as doubtful as its steps are long. */
        uint64_t doubt = origin.blur && now.blur ? (origin.blur + now.blur) / 2 + 1 : step;
        if (saturating_sub(now.ticks, origin.ticks) >= 250 * doubt) {
            rate = rate_between(origin, now);
            return rate != 0;
        }
        if (now.ns - origin.ns > NS_PER_MS / 2)
            return false;
    }
}

void clock_start(bool may_use_counter)
{
    const char *counter = may_use_counter ? clock_steady_counter() : NULL;
    clock_facts.is_counter = counter != NULL;
    if (!counter || !calibrate()) {
        clock_facts.is_counter = false;
        rate = RATE_ONE;
    }
    clock_facts.name = clock_facts.is_counter ? counter : "monotonic";
    clock_facts.scale = ((rate << CLOCK_SCALE_BITS) + RATE_ONE / 2) / RATE_ONE;
    clock_facts.ticks_per_ms = NS_PER_MS * RATE_ONE / rate;
    clock_facts.max_gap = MAX_GAP_MS * clock_facts.ticks_per_ms;
    anchors[0] = (struct anchor){origin.ticks + origin.blur / 2, origin.ns, 0};
}

uint64_t clock_ticks_in_order(void)
{
    clock_wait_for_instructions();
    uint64_t ticks = clock_ticks();
    clock_wait_for_instructions();
    return ticks;
}

uint64_t clock_ns(uint64_t ticks)
{
    return (uint64_t)(((unsigned __int128)ticks * LOAD(rate) + RATE_ONE / 2) / RATE_ONE);
}

uint64_t clock_ticks_in(double ns)
{
    return (uint64_t)(ns * (double)RATE_ONE / (double)LOAD(rate));
}

static struct anchor read_anchor(void)
{
    for (;;) {
        uint64_t number = LOAD_ACQUIRE(anchor_number);
        const struct anchor *kept = &anchors[number % 2];
        struct anchor anchor = {LOAD_ACQUIRE(kept->ticks), LOAD_ACQUIRE(kept->ns),
                                LOAD_ACQUIRE(kept->jumped)};
        if (LOAD(anchor_number) == number)
            return anchor;
    }
}

/* How far the counter has jumped in all, by `now`. The monotonic clock leaves out a sleep of the
 * machine, in which the counter may run on or start again. */
static uint64_t jumped_by(struct anchor anchor, struct pair now)
{
    uint64_t expected = (uint64_t)((unsigned __int128)(now.ns - anchor.ns) * RATE_ONE / LOAD(rate));
    int64_t ahead = (int64_t)(now.ticks - anchor.ticks - expected);
    int64_t slack = (int64_t)(JUMP_NS / NS_PER_MS * clock_facts.ticks_per_ms + expected / 100);
    bool jumped = ahead > slack || ahead + (int64_t)now.blur < -slack;
    return anchor.jumped + (jumped ? (uint64_t)ahead : 0);
}

void clock_tune(void)
{
    if (!clock_facts.is_counter)
        return;
    struct anchor before = read_anchor();
    if (anchor_number && clock_ticks() - before.ticks < clock_facts.ticks_per_ms)
        return; /* every thread's end comes here */
    struct pair now = read_sharp_pair();
    uint64_t jumped = jumped_by(before, now);

    /* A jump too small to be called one must not bend the rate, which was good to 0.4% at once. */
    uint64_t measured = rate_between(origin, now);
    if (jumped != before.jumped || measured > rate + rate / 100 || measured < rate - rate / 100)
        origin = now;
    else if (anchor_number == 0 || now.ns - origin.ns >= NS_PER_MS)
        STORE(rate, measured);

    struct anchor *next = &anchors[(anchor_number + 1) % 2];
    STORE_RELEASE(next->ticks, now.ticks);
    STORE_RELEASE(next->ns, now.ns);
    STORE_RELEASE(next->jumped, jumped);
    STORE_RELEASE(anchor_number, anchor_number + 1);
}

/* Ticks, with the jumps as the offset. */
static struct clock_reading read_steady(void)
{
    if (!clock_facts.is_counter)
        return (struct clock_reading){clock_ticks(), 0};
    struct anchor anchor = read_anchor();
    struct pair now = read_pair();
    return (struct clock_reading){now.ticks, jumped_by(anchor, now)};
}

struct clock_reading clock_read(void)
{
    uint64_t word = LOAD_ACQUIRE(pause_word);
    struct clock_reading now = read_steady();
    uint64_t value = (uint64_t)((int64_t)word >> 1);
    now.offset = word & 1 ? now.ticks - value : now.offset + value;
    return now;
}

void clock_set_paused(bool paused)
{
    /* Profile time and time spent paused add up to steady time, so either gives the other. */
    uint64_t word = LOAD_ACQUIRE(pause_word);
    while ((word & 1) != paused) {
        struct clock_reading now = read_steady();
        uint64_t other = now.ticks - now.offset - (uint64_t)((int64_t)word >> 1);
        if (COMPARE_SWAP(pause_word, &word, other << 1 | paused))
            return;
    }
}

bool clock_is_paused(void)
{
    return LOAD_ACQUIRE(pause_word) & 1;
}
