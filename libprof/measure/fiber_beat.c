/* Follows a sample of fibers by their addresses alone.
 *
 * A room that waits for its timer in no scope looks just like a frame's fiber that has ended. But
 * it comes back on its beat, and marks at each of its loop's places. */
#include "libprof/measure/fiber_beat.h"

#include "libprof/measure/fiber_table.h"
#include "libprof/measure/marking_fiber.h"

#include <sys/param.h>

enum {
    FOLLOWED = 256,
    LONGEST_BEAT_MS = 2000,
    SLOW_BEAT_MS = 250,
    TOLERANCE = 8, /* one part in so many, like the next */
    EVEN = 32,
    ENOUGH_VOTES = 4,
    LEAST_VOTES = -64,
};

/* Its latest mark. Any thread writes these; a mixed one costs a vote. */
static struct beat {
    const void *id, *address;
    struct place *place;
    uint64_t at, number; /* profile time; and among the marks at its place */
    uint64_t interval;   /* since the one before; or 0 */
} beats[FOLLOWED];

void fiber_beats_after_fork(void)
{
    if (LOAD(marking_fiber_count))
        memset(beats, 0, sizeof beats);
}

bool fibers_keep_beats(const struct place *place)
{
    return LOAD(place->fibers.beat_votes) >= ENOUGH_VOTES;
}

/* One loop's frames come evenly, and so do the turns of the addresses that they are given: of two
 * that alternate, of a large pool, or of any number if each frame starts the next. */
static bool may_be_one_loop(const struct place *place, uint64_t now, uint64_t interval,
                            uint64_t marks)
{
    const struct marking_fiber *latest = LOAD_ACQUIRE(place->fibers.latest);
    if (!latest || marks < 2)
        return true;
    uint64_t step = saturating_sub(now, LOAD(latest->marked_at));
    bool follows_at_once = saturating_sub(now, LOAD(latest->suspended_at)) < step / TOLERANCE ||
                           marking_fiber_runs(latest);
    return distance(step * marks, interval) < interval / EVEN &&
           (marks == 2 || follows_at_once || interval > SLOW_BEAT_MS * clock_facts.ticks_per_ms);
}

static void vote(struct place *place, const struct beat *beat, uint64_t now)
{
    uint64_t interval = saturating_sub(now, beat->at);
    int votes = LOAD(place->fibers.beat_votes);
    if (!beat->interval || votes >= ENOUGH_VOTES)
        return;
    if (distance(interval, beat->interval) > interval / TOLERANCE)
        votes = MAX(votes - 1, LEAST_VOTES);
    else if (!may_be_one_loop(place, now, interval, LOAD(place->fibers.marks) - beat->number))
        votes++;
    STORE(place->fibers.beat_votes, votes);
    if (votes >= ENOUGH_VOTES)
        STORE(place->fibers.are_brief, false);
}

struct place *fiber_beat_mark(const void *id, const void *address, struct place *last, uint64_t now)
{
    uint64_t *words = (uint64_t *)&beats[fiber_hash(id) % FOLLOWED];
    struct beat beat;
    words_load(&beat, words, sizeof beat);
    bool is_recent = beat.place && now < beat.at + LONGEST_BEAT_MS * clock_facts.ticks_per_ms;
    bool is_back = is_recent && beat.id == id;
    struct place *place = place_of_fibers_mark(address, is_back && !last ? beat.place : last,
                                               is_back && !beat.interval, now);
    if (!place || (is_recent && !is_back))
        return place;

    is_back &= beat.place == place;
    if (is_back)
        vote(place, &beat, now);
    if (is_back && beat.address != address && address == LOAD(place->address))
        ATOMIC_ADD(place->fibers.returns, 1);
    beat = (struct beat){id,
                         address,
                         place,
                         now,
                         LOAD(place->fibers.marks),
                         is_back ? saturating_sub(now, beat.at) : 0};
    words_store(words, &beat, sizeof beat);
    return place;
}
