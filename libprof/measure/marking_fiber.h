/* What is kept of each fiber that marks frames, and how a thread finds that. Nothing tells of a
 * fiber's end, so these pass from one fiber to another; they are never unmapped. Times are in
 * ticks. */
#pragma once

#include "libprof/measure/fiber_parts.h"
#include "libprof/measure/fiber_wait.h"

enum {
    MARKING_FIBERS = 16384
};

struct marking_fiber {
    const void *id;
    struct place *place; /* of its first mark */
    uint32_t number;     /* from 1, in the order of making */

    /* Whoever exchanges `marking` writes these. */
    bool marking;
    struct fiber_loop *loop;           /* released; NULL until it has ended a frame */
    bool is_sorted;                    /* into that loop, by a frame of its own */
    bool lasts;                        /* it has had a frame with no gap, and so outlives a mark */
    bool kept_to_scopes;               /* its latest frame had no suspension outside them */
    const struct symbol *heaviest;     /* in its latest frame */
    unsigned frames_like_others;       /* in a row, that were like another loop's */
    uint32_t marker_tid;               /* 0 before its first mark */
    uint64_t marked_at;                /* profile time */
    uint64_t mark_number;              /* among those of all fibers at its place */
    uint64_t usual_work, usual_length; /* for any thread to read; the first is 0 in the warm-up */
    struct pace pace;
    struct tag_set tags;
    uint64_t tag_version;
    struct notes *notes;

    /* Any thread that runs it writes the rest. There may be two for a moment, as a C++ coroutine is
     * often resumed before the thread that suspended it has said so. */
    uint64_t resumes, last_suspended; /* the second is the number of a resume */
    int stays; /* rises when it resumes on the thread that it left, and falls fast otherwise */
    bool has_moved;
    bool starts_late;      /* if its open frame ends, it has had a turn that is in none */
    bool works_after_mark; /* it has ended a scope in its latest turn from a mark */
    uint64_t own_tags[2];  /* a struct own_tags */
    struct fiber_parts parts;
    struct fiber_waits waits;

    /* Of its open frame. */
    struct fiber_frame {
        struct idle_time idle;         /* in its own idle scopes */
        struct idle_time idle_outside; /* of its threads, while it was suspended in none */
        uint64_t away;                 /* its time suspended in no idle scope */
        uint64_t gap, marks_in_gap;    /* see fiber_frame.h; the marks are other fibers' */
        uint64_t scopes;               /* that it has ended */
        uint64_t cpu_ns;               /* while it ran, like the next three */
        uint32_t sleeps, preemptions, major_faults;
        uint32_t gaps, awaits;                 /* the second are its other times `away` */
        uint32_t left_scopes, left_after_idle; /* times that it was suspended with no scope open */
        uint32_t early_resumes;                /* before the thread that ran it had suspended it */
        uint32_t unseen_waits;                 /* whose kind its thread would mistake */
        uint32_t idled_elsewhere;              /* times, on another thread than that of its mark */
    } frame;

    /* Its latest suspension. The time is profile time. */
    const struct symbol *suspended_in; /* NULL if it runs, or in none; released after the rest */
    uint64_t suspended_at, suspended_after; /* the second: the number of the place's latest mark */
    uint32_t suspended_tid;
    bool suspended_idle, suspended_for_work, suspended_in_gap;
};

/* How many have been made, and each of them by its number less 1; NULL if that is not yet whole. */
extern uint32_t marking_fiber_count;
struct marking_fiber *marking_fiber_at(uint32_t index);

/* NULL if this fiber has none. */
struct marking_fiber *marking_fiber_find(const void *id);

/* For a fiber that has none and marks here now: that of the fiber which it succeeds, if it
 * `may_succeed` any; or one that has had no mark; or NULL. The caller gets the right to mark. */
struct marking_fiber *marking_fiber_claim(const void *id, struct place *place, uint64_t now,
                                          bool may_succeed);

void marking_fibers_after_fork(void);

/* Takes the right to mark, unless it has passed to another fiber than this one. */
static inline bool marking_fiber_lock(struct marking_fiber *fiber, const void *id)
{
    if (LOAD(fiber->id) != id || EXCHANGE(fiber->marking, true))
        return false;
    bool is_own = LOAD(fiber->id) == id;
    if (!is_own)
        STORE_RELEASE(fiber->marking, false);
    return is_own;
}

/* Whether there is a fiber, and its frames count in place of its threads'. */
static inline bool marking_fiber_counts(const struct marking_fiber *fiber)
{
    return fiber && place_counts_fibers(LOAD(fiber->place));
}

static inline bool marking_fiber_is_lone(const struct marking_fiber *fiber)
{
    return !LOAD(LOAD(fiber->place)->fibers.several);
}

static inline bool marking_fiber_runs(const struct marking_fiber *fiber)
{
    return LOAD(fiber->resumes) != LOAD(fiber->last_suspended);
}

/* It has been suspended in no scope, unlike in the frame before. If it runs again, that is most
 * likely a new fiber with its address. */
static inline bool marking_fiber_has_left(const struct marking_fiber *fiber)
{
    return LOAD(fiber->kept_to_scopes) && LOAD(fiber->frame.left_scopes);
}

/* It has left no scope open, and has missed a mark. */
static inline bool marking_fiber_seems_ended(const struct marking_fiber *fiber, uint64_t now)
{
    bool is_out = !marking_fiber_runs(fiber) && !LOAD(fiber->suspended_in);
    return (is_out || marking_fiber_has_left(fiber)) &&
           saturating_sub(now, LOAD(fiber->marked_at)) > 2 * LOAD(fiber->usual_length);
}
