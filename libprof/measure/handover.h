/* A loop that moves between threads, one at a time. A thread's frame is then its own turn, on
 * whichever side of its mark that lies, and the time before it in which no thread was at work. All
 * but the last two are for the thread itself, while it is held. Times are in ticks. */
#pragma once

#include "libprof/measure/cpu_meter.h"
#include "libprof/measure/place.h"

struct thread;

/* What each thread keeps. A zeroed one has seen no mark. */
struct handover {
    struct place *place;           /* of the latest mark; NULL if there are too many */
    const struct symbol *heaviest; /* the path with the most work in some frame */
    uint64_t first_lead;           /* before its first mark, since the turn before had ended */
    uint64_t after_mark;           /* the part of its latest frame that followed the mark before */
    uint64_t since_own;            /* between its latest two marks */
    unsigned beats;      /* how many of those in a row have been alike, though the turns were not */
    bool waits_in_scope; /* for its turn */

    /* A turn that lacks a mark at one end, while that is being counted; `work` is 0 otherwise. */
    struct open_turn {
        uint64_t work, length;
        uint64_t unscoped; /* of that work */
        bool is_last;
    } turn;
};

/* Notes a mark at this place in the code. If the loop has moved, it takes out of the frame the time
 * that the loop was elsewhere, and returns how much of that was outside every scope. The frame's
 * length is 0 at a first mark. */
uint64_t handover_mark(struct thread *thread, struct place *place, struct ended_frame *frame);

/* Once the frame has been judged: leaves the next thread what is known of the loop's pace. */
void handover_share_pace(const struct thread *thread);

/* For a thread with no open frame: the profile time of the mark before one here, if the loop moves,
 * and this thread has run what it runs. Otherwise 0. */
uint64_t handover_mark_before(const struct thread *thread, struct place *place);

/* What it has done in its open unit, as a turn since that mark. It has no work if it does not fit.
 */
struct open_turn handover_first_turn(const struct thread *thread, uint64_t mark_before);

/* For a thread that ends: the turn that it has had since its last mark. It may have no work. */
struct open_turn handover_last_turn(struct thread *thread);

/* Narrows the start and end of the latest frame to the turn that was most of it. */
void handover_narrow(const struct handover *handover, struct ended_frame *frame);

/* Whether another thread has taken the loop over since this profile time. */
bool handover_has_moved_on(const struct handover *handover, uint64_t since);

/* Whether the loop moves between this thread and others. */
bool handover_moves(const struct handover *handover);
