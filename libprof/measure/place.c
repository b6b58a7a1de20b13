/* Tells different loops on the same threads from one loop that marks at several places.
 *
 * In one loop, a mark at one place comes instead of one at another, or else the places come in turn
 * and run the same scopes. Different loops each keep their beat whatever the other does. */
#include "libprof/measure/place.h"

#include "libprof/base/clock.h"
#include "libprof/measure/stretch.h"
#include "protocol/containers/map.h"

#include <sys/param.h>

enum {
    PLACES = 64,
    PLACE_PROBES = 8,
    STUDIED_MARKS = 4096, /* after a switch */
    STUDIED_GAPS = 1024,  /* across a peer's marks: if so many prove nothing, none will */
    ENOUGH_ON_BEAT = 3,
    ENOUGH_RETURNS = 4,
    RETURNS_ONE_IN = 8,
    STEADY = 8,
    MOST_STEADY = 16,
};

#define FOR_EACH_PEER(peer, of)              \
    for (struct peer * (peer) = (of)->peers; \
         (peer) < (of)->peers + PLACE_PEERS && LOAD((peer)->place); (peer)++)

static struct place places[PLACES];
static bool any_found; /* or each fork would bring in all their pages */

void place_after_fork(void)
{
    for (struct place *place = places; any_found && place < places + PLACES; place++)
        if (place->address)
            *place = (struct place){0};
}

struct place *place_find(const void *address, uint64_t now)
{
    for (uint64_t probe = 0, first = hash_mix((uintptr_t)address); probe < PLACE_PROBES; probe++) {
        struct place *place = &places[(first + probe) % PLACES];
        const void *found = LOAD(place->address);
        if (!found)
            STORE(any_found, true);
        if (!found && COMPARE_SWAP(place->address, &found, address)) {
            STORE(place->first_mark, now);
            return place;
        }
        if (found == address)
            return place;
    }
    return NULL;
}

/* Finds or adds; NULL if there are too many. */
/* A place that a fiber goes on to from its first mark is the same loop's, as with a mark before the
 * loop and one in it. But not if addresses keep going back: those serve the frames of two loops.
 * A later step may be to a mark after the loop, or to a new fiber's: that stays another place. */
struct place *place_of_fibers_mark(const void *address, struct place *last, bool was_first,
                                   uint64_t now)
{
    struct place *here = place_at(address, last, now);
    if (!here || here == last)
        return here;
    bool is_new = last && !LOAD(here->fibers.marks) && !LOAD(here->fibers.part_of);
    if (is_new && was_first) {
        STORE(here->fibers.part_of, last);
    } else if (is_new && place_counts_fibers(last)) {
        STORE(here->fibers.beat_votes, LOAD(last->fibers.beat_votes));
        STORE_RELEASE(here->fibers.count_the_frames, true);
    }
    struct place *whole = LOAD(here->fibers.part_of);
    if (!whole || LOAD(here->fibers.marks))
        return here;
    uint64_t returns = LOAD(whole->fibers.returns);
    return returns >= ENOUGH_RETURNS && returns * RETURNS_ONE_IN > LOAD(whole->fibers.marks)
               ? here
               : whole;
}

static struct peer *peer_of(struct place *place, struct place *other)
{
    for (struct peer *peer = place->peers; peer < place->peers + PLACE_PEERS; peer++) {
        struct place *found = LOAD(peer->place);
        if ((!found && COMPARE_SWAP(peer->place, &found, other)) || found == other)
            return peer;
    }
    return NULL;
}

void place_note_switch(struct place *from, struct place *to, const struct thread *thread)
{
    if (!LOAD(from->has_moved) && LOAD(from->marker) == thread &&
        (!LOAD(to->marker) || LOAD(to->marker) == thread))
        return;
    struct peer *peer = peer_of(from, to), *back = peer_of(to, from);
    if (peer && back && LOAD(peer->across) < STUDIED_GAPS) {
        STORE(peer->has_followed, true);
        STORE(from->marks_to_study, STUDIED_MARKS);
        STORE(to->marks_to_study, STUDIED_MARKS);
    }
}

const struct place *place_latest(const struct place *place)
{
    const struct place *latest = place;
    for (size_t i = 0; i < PLACE_PEERS && LOAD(place->peers[i].place); i++) {
        const struct place *other = LOAD(place->peers[i].place);
        if (LOAD(other->marked_at) > LOAD(latest->marked_at))
            latest = other;
    }
    return latest;
}

uint64_t place_add_mark(struct place *place, uint64_t now)
{
    uint64_t mark = LOAD(place->marks) + 1;
    STORE(place->times[mark % PLACE_MARKS_KEPT], now);
    STORE_RELEASE(place->marks, mark);
    return mark;
}

uint64_t place_time_of(const struct place *place, uint64_t mark)
{
    uint64_t time = LOAD(place->times[mark % PLACE_MARKS_KEPT]);
    return LOAD(place->marks) - mark < PLACE_MARKS_KEPT - 1 ? time : 0;
}

static uint64_t latest_time(const struct place *place)
{
    return place_time_of(place, LOAD_ACQUIRE(place->marks));
}

static bool is_on_beat(uint64_t gap, uint64_t usual)
{
    return 2 * gap > usual && 2 * gap < 3 * usual;
}

/* A moving average that one stall hardly moves. */
static uint64_t learn_gap(uint64_t usual, uint64_t gap)
{
    return usual ? (3 * usual + MIN(gap, 2 * usual)) / 4 : gap;
}

static void compare_gap(const struct place *place, struct peer *peer, uint64_t start, uint64_t gap)
{
    if (latest_time(LOAD(peer->place)) < start) {
        STORE(peer->gap_without, learn_gap(LOAD(peer->gap_without), gap));
        OWNER_ADD(peer->without, 1);
        return;
    }
    OWNER_ADD(peer->across, LOAD(place->usual_gap) != 0);
    OWNER_ADD(peer->as_usual, is_on_beat(gap, LOAD(place->usual_gap)));
    OWNER_ADD(peer->as_without, is_on_beat(gap, LOAD(peer->gap_without)));
    if (LOAD(LOAD(peer->place)->studied_on) != LOAD(place->studied_on))
        STORE(peer->on_other_thread, true);
}

static bool keeps_its_beat(const struct peer *peer)
{
    if (!peer)
        return false;
    bool is_faster = 2 * LOAD(peer->without) > LOAD(peer->across);
    uint32_t on_beat = is_faster ? LOAD(peer->as_without) : LOAD(peer->as_usual);
    return on_beat >= ENOUGH_ON_BEAT && 3 * on_beat >= 2 * LOAD(peer->across);
}

static uint64_t count_gaps(const struct peer *peer)
{
    return peer ? LOAD(peer->without) + LOAD(peer->across) : 0;
}

/* As the copies of an unrolled mark do. */
static bool come_in_turn_alike(struct place *place, const struct peer *peer)
{
    struct place *other = LOAD(peer->place);
    uint64_t gaps = count_gaps(peer), others = count_gaps(peer_of(other, place));
    return 4 * MAX(gaps, others) < 5 * (MIN(gaps, others) + 2) &&
           !stretch_scopes_differ(place, other);
}

/* A pool's threads take whichever task is due. Those that go through the places in a fixed order
 * follow one loop's code. */
static bool share_a_pool(const struct peer *peer, const struct peer *back)
{
    return LOAD(peer->has_followed) && LOAD(back->has_followed) && LOAD(peer->on_other_thread) &&
           LOAD(back->on_other_thread) &&
           (LOAD(LOAD(peer->place)->own_stretches) || LOAD(LOAD(back->place)->own_stretches));
}

static bool are_different_loops(struct place *place, const struct peer *peer)
{
    struct place *other = LOAD(peer->place);
    const struct peer *back = peer_of(other, place);
    return keeps_its_beat(peer) && keeps_its_beat(back) && share_a_pool(peer, back) &&
           !come_in_turn_alike(place, peer) &&
           MAX(LOAD(place->steadiness), LOAD(other->steadiness)) >= STEADY;
}

struct place *place_loop(struct place *place)
{
    struct place *loop = LOAD_ACQUIRE(place->loop), *none = NULL;
    if (loop)
        return loop;
    loop = place;
    FOR_EACH_PEER (peer, place) {
        struct place *other = LOAD(peer->place);
        if (place_is_apart(other) && keeps_its_beat(peer) && come_in_turn_alike(place, peer))
            loop = LOAD(other->loop);
    }
    return COMPARE_SWAP(place->loop, &none, loop) ? loop : none;
}

static void tell_apart(struct place *one, struct place *other)
{
    bool is_older = LOAD(one->first_mark) <= LOAD(other->first_mark);
    struct place *pair[] = {is_older ? one : other, is_older ? other : one};
    for (size_t i = 0; i < 2; i++) {
        if (place_is_apart(pair[i]))
            continue;
        STORE(pair[i]->older, pair[0]);
        STORE(pair[i]->mixed_since, LOAD(pair[1]->first_mark));
        place_loop(pair[i]);
    }
}

void place_study(struct place *place, const struct context_tree *thread, uint64_t now)
{
    uint64_t start = latest_time(place), gap = saturating_sub(now, start);
    uint64_t usual = LOAD(place->usual_gap);
    STORE(place->marks_to_study, (uint32_t)saturating_sub(LOAD(place->marks_to_study), 1));
    STORE(place->studied_on, thread);
    place_add_mark(place, now);
    if (!start)
        return;
    int steadiness = LOAD(place->steadiness) + (is_on_beat(gap, usual) ? 1 : -2);
    STORE(place->steadiness, MIN(MAX(steadiness, 0), MOST_STEADY));
    FOR_EACH_PEER (peer, place) {
        compare_gap(place, peer, start, gap);
        if (are_different_loops(place, peer))
            tell_apart(place, LOAD(peer->place));
    }
    STORE(place->usual_gap, learn_gap(usual, gap));
}
