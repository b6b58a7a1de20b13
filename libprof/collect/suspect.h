/* A scope on other threads that a slow frame may have waited for. For the parts of the search:
 * cause_calls.c finds these, suspect_usual.c says what is usual for them, and cause.c judges. */
#pragma once

#include "libprof/collect/cause.h"

enum awaited {
    AWAITED_NOT,
    AWAITED_PERHAPS, /* a bystander, but its threads came to rest just as the wait ended */
    AWAITED_LIKELY,
    AWAITED_SURELY,
};

/* One path, on all the threads of a group. */
struct suspect {
    struct blame blame;
    struct counts before, ever; /* in the usual frames, and up to this one */
    struct counts after;        /* in the loop's frames since */
    /* Its most time on one thread, of those where it stopped so shortly before the wait did. */
    uint64_t ended_near, ended_at_once;
    uint64_t longest, last_end;
    uint64_t first_long_end; /* on any of those threads, of a call of half the excess; or 0 */
    uint64_t early;          /* of `before`: the start of a long call that reaches into the frame */
    bool stopped;            /* on some thread, it did not go straight on after the wait */
    bool is_idle;
    bool is_long_elsewhere;     /* on a thread where it did not stop so */
    bool in_request, in_fibers; /* the second: those that mark frames */
    enum awaited awaited;
};

/* Where none was awaited: makes a suspended job the first of the frame's `others`, if one fits. */
void cause_blame_suspended(struct cause_search *search);

/* Fills in its usual, for one frame of the usual length. */
void suspect_find_usual(const struct cause_search *search, struct suspect *suspect);

/* Once it has its role: makes its figures and their usual fit to show side by side. */
void suspect_adjust(const struct cause_search *search, struct suspect *suspect);

static inline bool suspect_has_long_call(const struct cause_search *search,
                                         const struct suspect *suspect)
{
    return suspect->longest >= search->excess / 2;
}

/* It lies in another request, or in another frame of the same pool or of fibers; so it is no job of
 * this one. */
static inline bool is_unit_of_its_own(const struct slow_frame *frame, const struct suspect *suspect)
{
    if (frame->fiber_loop)
        return suspect->in_fibers;
    return frame->request ? suspect->in_request
                          : suspect->blame.group == frame->group->index && !frame->group->moves;
}
