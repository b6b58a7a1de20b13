/* The pace of a thread's frames. */
#include "libprof/measure/pace.h"

#include "libprof/base/clock.h"
#include "libprof/measure/stretch.h"

#include <sys/param.h>

enum {
    STEADY = 8,
    MOST_STEADY = 32,
    MOST_UNLIKE_FRAMES = 8, /* in a row */
    SHORTEST_PACE_MS = 2,
    LONGEST_PACE_MS = 250,
};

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

/* Under a steady stream of work, only its name tells an event loop's wait from a vsync. */
static uint64_t waited_for_work(const struct context_tree *tree)
{
    uint64_t waited = 0;
    IDLE_FOR_EACH (context, tree, UNIT_FRAME)
        waited += context->awaits_work ? context_part(context, UNIT_FRAME).self : 0;
    return waited;
}

/* Threads that take turns each leave the other time for their scopes, and run the same ones but for
 * a frame now and then. */
static bool took_turns(struct pace *pace, const struct context_tree *tree, uint64_t scoped,
                       uint64_t since_other)
{
    struct place *place = pace->place;
    const struct symbol *others = LOAD_ACQUIRE(place->heaviest);
    bool alike = !others || context_of_path(tree, others);
    unsigned unlike_before = LOAD(place->unlike_frames);
    STORE(place->unlike_frames, (uint8_t)(alike ? 0 : unlike_before + 1));
    pace->least_scoped = pace->least_scoped ? MIN(pace->least_scoped, scoped) : scoped;
    if (!scoped || since_other < pace->least_scoped / 2 || unlike_before >= MOST_UNLIKE_FRAMES) {
        STORE(place->side_by_side, true);
        return false;
    }
    return alike || (pace->work.settled && !unlike_before);
}

/* The frame then lasts from the other thread's mark, or as long as its own scopes did. */
static uint64_t leave_out_others_turns(struct pace *pace, const struct context_tree *tree,
                                       uint64_t others_mark, struct ended_frame *frame)
{
    uint64_t unscoped = context_part(tree->root, UNIT_FRAME).self;
    uint64_t scoped = saturating_sub(frame->work, unscoped);
    uint64_t since_other = saturating_sub(frame->end, others_mark);
    if (since_other >= frame->length || !took_turns(pace, tree, scoped, since_other))
        return 0;
    uint64_t elsewhere = frame->length - MAX(since_other, scoped);
    if (unscoped + waited_for_work(tree) < elsewhere / 2) {
        STORE(pace->place->side_by_side, true); /* it slept to keep a pace of its own */
        return 0;
    }
    STORE(pace->place->has_moved, true);
    pace->waits_in_scope |= unscoped < elsewhere / 2;
    uint64_t waited = pace->waits_in_scope ? 0 : MIN(elsewhere, unscoped);
    frame->work -= waited;
    frame->length = MAX(frame->length - elsewhere, frame->work);
    return waited;
}

uint64_t pace_mark(struct pace *pace, struct place *place, const struct context_tree *tree,
                   struct ended_frame *frame)
{
    STORE(pace->place, place);
    if (!place || LOAD(place->side_by_side))
        return 0;
    const struct place *latest = place_latest(place);
    bool has_moved = LOAD(latest->marker) != tree;
    uint64_t waited = 0;
    if (frame->length && (has_moved || !pace->work.settled))
        pace->heaviest = heaviest_path(tree);
    if (frame->length && has_moved)
        waited = leave_out_others_turns(pace, tree, LOAD(latest->marked_at), frame);
    STORE(place->marker, tree);
    STORE(place->marked_at, frame->end);
    STORE_RELEASE(place->heaviest, pace->heaviest);
    return waited;
}

static bool loop_moves(const struct place *place)
{
    return place && LOAD(place->has_moved) && !LOAD(place->side_by_side);
}

uint64_t pace_mark_before(struct place *place, const struct context_tree *tree)
{
    if (place_is_apart(place)) {
        place = place_loop(place);
        return stretch_marks_first(place) ? 0 : place_time_of(place, LOAD_ACQUIRE(place->marks));
    }
    const struct symbol *usual = loop_moves(place) ? LOAD_ACQUIRE(place->heaviest) : NULL;
    return usual && context_of_path(tree, usual) ? LOAD(place_latest(place)->marked_at) : 0;
}

bool pace_has_moved_on(const struct pace *pace, uint64_t since)
{
    const struct place *place = LOAD(pace->place);
    return place && !LOAD(place->side_by_side) && LOAD(place_latest(place)->marked_at) > since;
}

bool pace_moves(const struct pace *pace)
{
    return loop_moves(LOAD(pace->place));
}

bool pace_is_steady(const struct pace *pace)
{
    return pace->steadiness >= STEADY && !pace->waits_for_work;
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
    if (idle && tree)
        pace->waits_for_work = waited_for_work(tree) > idle / 2;

    /* One missed vsync makes twice the usual length, give or take. */
    bool too_long = slow && pace_is_steady(pace) && frame->length > 2 * usual + usual / 4;
    if (idle && frame->length >= usual - usual / 4 && frame->length <= usual + usual / 4)
        pace->steadiness = MIN(pace->steadiness + 1, MOST_STEADY);
    else
        pace->steadiness -= MIN(pace->steadiness, 2);
    return too_long;
}
