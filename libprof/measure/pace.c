/* The pace of a thread's frames. */
#include "libprof/measure/pace.h"

#include "libprof/base/clock.h"
#include "protocol/containers/map.h"

#include <sys/param.h>

enum {
    PLACES = 64,
    PLACE_PROBES = 8,
    STEADY = 8,
    MOST_STEADY = 32,
    SHORTEST_PACE_MS = 2,
    LONGEST_PACE_MS = 250,
};

/* A call of prof_frame, and what the threads that make it know of each other. Any of them writes.
 */
struct place {
    _Alignas(CACHE_LINE) const void *address;
    const struct pace *marker; /* of the latest mark */
    uint64_t marked_at;        /* profile time */
    const struct symbol *heaviest;
    bool side_by_side; /* for good: its threads each run frames of their own */
};

static struct place places[PLACES];

void pace_after_fork(void)
{
    memset(places, 0, sizeof places);
}

static struct place *place_at(const void *address)
{
    for (uint64_t probe = 0, first = hash_mix((uintptr_t)address); probe < PLACE_PROBES; probe++) {
        struct place *place = &places[(first + probe) % PLACES];
        const void *found = LOAD(place->address);
        if ((!found && COMPARE_SWAP(place->address, &found, address)) || found == address)
            return place;
    }
    return NULL;
}

static const struct symbol *heaviest_path(const struct context_tree *tree)
{
    const struct symbol *heaviest = NULL;
    uint64_t most = 0;
    RAN_FOR_EACH (context, tree, UNIT_FRAME) {
        uint64_t self = context_part(context, UNIT_FRAME).self;
        if (self > most && context != tree->root && !context_idle(context)) {
            heaviest = context->path;
            most = self;
        }
    }
    return heaviest;
}

/* Threads that take turns run the same scopes, and each leaves the other time for them. */
static bool took_turns(struct pace *pace, const struct context_tree *tree, uint64_t scoped,
                       uint64_t since_other)
{
    const struct symbol *others = LOAD_ACQUIRE(pace->place->heaviest);
    pace->least_scoped = pace->least_scoped ? MIN(pace->least_scoped, scoped) : scoped;
    return scoped &&
           (!others || (context_of_path(tree, others) && since_other >= pace->least_scoped / 2));
}

/* The frame then lasts from the other thread's mark, or as long as its own scopes did. */
static uint64_t leave_out_others_turns(struct pace *pace, const struct context_tree *tree,
                                       struct ended_frame *frame)
{
    uint64_t unscoped = context_part(tree->root, UNIT_FRAME).self;
    uint64_t scoped = saturating_sub(frame->work, unscoped);
    uint64_t since_other = saturating_sub(frame->end, LOAD(pace->place->marked_at));
    if (since_other >= frame->length)
        return 0;
    if (!took_turns(pace, tree, scoped, since_other)) {
        STORE(pace->place->side_by_side, true);
        return 0;
    }
    uint64_t elsewhere = frame->length - MAX(since_other, scoped);
    pace->waits_in_scope |= unscoped < elsewhere / 2;
    uint64_t waited = pace->waits_in_scope ? 0 : MIN(elsewhere, unscoped);
    frame->work -= waited;
    frame->length = MAX(frame->length - elsewhere, frame->work);
    return waited;
}

uint64_t pace_mark(struct pace *pace, const void *address, const struct context_tree *tree,
                   struct ended_frame *frame)
{
    if (!pace->place || LOAD(pace->place->address) != address)
        STORE(pace->place, place_at(address));
    struct place *place = pace->place;
    if (!place || LOAD(place->side_by_side))
        return 0;
    uint64_t waited = 0;
    if (frame->length && (LOAD(place->marker) != pace || !pace->work.settled))
        pace->heaviest = heaviest_path(tree);
    if (frame->length && LOAD(place->marker) != pace)
        waited = leave_out_others_turns(pace, tree, frame);
    STORE(place->marker, pace);
    STORE(place->marked_at, frame->end);
    STORE_RELEASE(place->heaviest, pace->heaviest);
    return waited;
}

bool pace_has_moved_on(const struct pace *pace, uint64_t since)
{
    const struct place *place = LOAD(pace->place);
    return place && !LOAD(place->side_by_side) && LOAD(place->marked_at) > since;
}

bool pace_is_steady(const struct pace *pace)
{
    return pace->steadiness >= STEADY && !pace->waits_for_work;
}

/* Under a steady stream of work, only its name tells an event loop's wait from a vsync. */
static bool waited_for_work(const struct context_tree *tree, uint64_t idle)
{
    uint64_t waited = 0;
    IDLE_FOR_EACH (context, tree, UNIT_FRAME)
        waited += context->awaits_work ? context_part(context, UNIT_FRAME).self : 0;
    return waited > idle / 2;
}

bool pace_is_too_long(struct pace *pace, const struct context_tree *tree,
                      const struct ended_frame *frame)
{
    uint64_t ms = clock_facts.ticks_per_ms, usual = frame->usual_length;
    uint64_t idle = frame->length - frame->work;
    bool slow = detector_judge(&pace->length, frame->length, ms) != DETECTOR_USUAL;
    if (usual < SHORTEST_PACE_MS * ms || usual > LONGEST_PACE_MS * ms) {
        pace->steadiness = 0;
        return false;
    }
    pace->waits_for_work = idle ? waited_for_work(tree, idle) : pace->waits_for_work;

    /* One missed vsync makes twice the usual length, give or take. */
    bool too_long = slow && pace_is_steady(pace) && frame->length > 2 * usual + usual / 4;
    if (idle && frame->length >= usual - usual / 4 && frame->length <= usual + usual / 4)
        pace->steadiness = MIN(pace->steadiness + 1, MOST_STEADY);
    else
        pace->steadiness -= MIN(pace->steadiness, 2);
    return too_long;
}
