/* The pace of a thread's frames. */
#include "libprof/measure/pace.h"

#include "libprof/base/clock.h"

#include <sys/param.h>

enum {
    STEADY = 8,
    MOST_STEADY = 32,
    SHORTEST_PACE_MS = 2,
    LONGEST_PACE_MS = 250,
};

uint64_t pace_waited_for_work(const struct context_tree *tree)
{
    uint64_t waited = 0;
    IDLE_FOR_EACH (context, tree, UNIT_FRAME)
        waited += context->awaits_work ? context_part(context, UNIT_FRAME).self : 0;
    return waited;
}

bool pace_is_steady(const struct pace *pace)
{
    return pace->steadiness >= STEADY && !pace->waits_for_work;
}

static void hold(struct pace *pace, uint64_t length)
{
    STORE(pace->held, length);
    pace->held_for += 3; /* every frame takes one */
}

bool pace_is_too_long(struct pace *pace, const struct context_tree *tree,
                      const struct ended_frame *frame)
{
    uint64_t ms = clock_facts.ticks_per_ms, usual = frame->usual_length;
    uint64_t idle = frame->length - frame->work;
    bool slow = detector_judge(&pace->length, frame->length, ms) != DETECTOR_USUAL;
    if (pace->held_for && !--pace->held_for)
        STORE(pace->held, 0);
    if (usual < SHORTEST_PACE_MS * ms || usual > LONGEST_PACE_MS * ms) {
        pace->steadiness = 0;
        return false;
    }
    if (idle && tree) /* not by the wait itself, which may span other threads' turns */
        pace->waits_for_work =
            context_idle_part(tree, UNIT_FRAME) - pace_waited_for_work(tree) < idle / 2;

    /* One missed vsync makes twice the usual length, give or take. */
    bool too_long = slow && pace_is_steady(pace) && frame->length > 2 * usual + usual / 4;
    if (idle && frame->length >= usual - usual / 4 && frame->length <= usual + usual / 4)
        pace->steadiness = MIN(pace->steadiness + 1, MOST_STEADY);
    else
        pace->steadiness -= MIN(pace->steadiness, 2);
    if (pace->steadiness == MOST_STEADY && !pace->waits_for_work && idle > frame->length / 32)
        hold(pace, usual);
    return too_long;
}
