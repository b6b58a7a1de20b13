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
    STUDIED_GAPS = 1024,  /* across a rival's marks: if so many prove nothing, none will */
    ENOUGH_ON_BEAT = 3,
    STEADY = 8,
    MOST_STEADY = 16,
};

#define FOR_EACH_RIVAL(rival, of)               \
    for (struct rival * (rival) = (of)->rivals; \
         (rival) < (of)->rivals + PLACE_RIVALS && LOAD((rival)->place); (rival)++)

static struct place places[PLACES];

void place_after_fork(void)
{
    for (struct place *place = places; place < places + PLACES; place++)
        if (place->address)
            *place = (struct place){0};
}

struct place *place_find(const void *address, uint64_t now)
{
    for (uint64_t probe = 0, first = hash_mix((uintptr_t)address); probe < PLACE_PROBES; probe++) {
        struct place *place = &places[(first + probe) % PLACES];
        const void *found = LOAD(place->address);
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
static struct rival *rival_of(struct place *place, struct place *other)
{
    for (struct rival *rival = place->rivals; rival < place->rivals + PLACE_RIVALS; rival++) {
        struct place *found = LOAD(rival->place);
        if ((!found && COMPARE_SWAP(rival->place, &found, other)) || found == other)
            return rival;
    }
    return NULL;
}

void place_note_switch(struct place *from, struct place *to, const struct thread *thread)
{
    if (!LOAD(from->has_moved) && LOAD(from->marker) == thread &&
        (!LOAD(to->marker) || LOAD(to->marker) == thread))
        return;
    struct rival *rival = rival_of(from, to), *back = rival_of(to, from);
    if (rival && back && LOAD(rival->across) < STUDIED_GAPS) {
        STORE(rival->has_followed, true);
        STORE(from->marks_to_study, STUDIED_MARKS);
        STORE(to->marks_to_study, STUDIED_MARKS);
    }
}

const struct place *place_latest(const struct place *place)
{
    const struct place *latest = place;
    for (size_t i = 0; i < PLACE_RIVALS && LOAD(place->rivals[i].place); i++) {
        const struct place *other = LOAD(place->rivals[i].place);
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

static void compare_gap(const struct place *place, struct rival *rival, uint64_t start,
                        uint64_t gap)
{
    if (latest_time(LOAD(rival->place)) < start) {
        STORE(rival->gap_without, learn_gap(LOAD(rival->gap_without), gap));
        OWNER_ADD(rival->without, 1);
        return;
    }
    OWNER_ADD(rival->across, LOAD(place->usual_gap) != 0);
    OWNER_ADD(rival->as_usual, is_on_beat(gap, LOAD(place->usual_gap)));
    OWNER_ADD(rival->as_without, is_on_beat(gap, LOAD(rival->gap_without)));
    if (LOAD(LOAD(rival->place)->studied_on) != LOAD(place->studied_on))
        STORE(rival->on_other_thread, true);
}

static bool keeps_its_beat(const struct rival *rival)
{
    if (!rival)
        return false;
    bool is_faster = 2 * LOAD(rival->without) > LOAD(rival->across);
    uint32_t on_beat = is_faster ? LOAD(rival->as_without) : LOAD(rival->as_usual);
    return on_beat >= ENOUGH_ON_BEAT && 3 * on_beat >= 2 * LOAD(rival->across);
}

static uint64_t count_gaps(const struct rival *rival)
{
    return rival ? LOAD(rival->without) + LOAD(rival->across) : 0;
}

/* As the copies of an unrolled mark do. */
static bool come_in_turn_alike(struct place *place, const struct rival *rival)
{
    struct place *other = LOAD(rival->place);
    uint64_t gaps = count_gaps(rival), others = count_gaps(rival_of(other, place));
    return 4 * MAX(gaps, others) < 5 * (MIN(gaps, others) + 2) &&
           !stretch_scopes_differ(place, other);
}

/* A pool's threads take whichever task is due. Those that go through the places in a fixed order
 * follow one loop's code. */
static bool share_a_pool(const struct rival *rival, const struct rival *back)
{
    return LOAD(rival->has_followed) && LOAD(back->has_followed) && LOAD(rival->on_other_thread) &&
           LOAD(back->on_other_thread) &&
           (LOAD(LOAD(rival->place)->own_stretches) || LOAD(LOAD(back->place)->own_stretches));
}

static bool are_different_loops(struct place *place, const struct rival *rival)
{
    struct place *other = LOAD(rival->place);
    const struct rival *back = rival_of(other, place);
    return keeps_its_beat(rival) && keeps_its_beat(back) && share_a_pool(rival, back) &&
           !come_in_turn_alike(place, rival) &&
           MAX(LOAD(place->steadiness), LOAD(other->steadiness)) >= STEADY;
}

struct place *place_loop(struct place *place)
{
    struct place *loop = LOAD_ACQUIRE(place->loop), *none = NULL;
    if (loop)
        return loop;
    loop = place;
    FOR_EACH_RIVAL (rival, place) {
        struct place *other = LOAD(rival->place);
        if (place_is_apart(other) && keeps_its_beat(rival) && come_in_turn_alike(place, rival))
            loop = LOAD(other->loop);
    }
    return COMPARE_SWAP(place->loop, &none, loop) ? loop : none;
}

static void tell_apart(struct place *one, struct place *other)
{
    bool is_elder = LOAD(one->first_mark) <= LOAD(other->first_mark);
    struct place *pair[] = {is_elder ? one : other, is_elder ? other : one};
    for (size_t i = 0; i < 2; i++) {
        if (place_is_apart(pair[i]))
            continue;
        STORE(pair[i]->elder, pair[0]);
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
    FOR_EACH_RIVAL (rival, place) {
        compare_gap(place, rival, start, gap);
        if (are_different_loops(place, rival))
            tell_apart(place, LOAD(rival->place));
    }
    STORE(place->usual_gap, learn_gap(usual, gap));
}
