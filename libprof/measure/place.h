/* The places in the code that mark frames, and which of them are different loops although the same
 * threads mark at both. Any thread writes them, and a reader can do with any recent value. Times
 * are in ticks. */
#pragma once

#include "libprof/measure/context.h"

struct thread;

enum {
    PLACE_MARKS_KEPT = 32,
    PLACE_PEERS = 4,
};

/* Another place at which some thread has marked just before or after this one. */
struct peer {
    struct place *place;
    uint64_t gap_without;          /* the usual time between two marks here with none there */
    uint32_t without, across;      /* how many gaps had no mark there, and how many had */
    uint32_t as_usual, as_without; /* of the second, those as long as any gap, and as the first */
    bool has_followed;             /* some thread has marked there just after here */
    bool on_other_thread;          /* a mark here has followed one there on another thread */
};

/* A call of prof_frame. */
struct place {
    _Alignas(CACHE_LINE) const void *address;
    struct thread *marker;         /* of the latest mark */
    uint64_t marked_at;            /* profile time */
    const struct symbol *heaviest; /* this and the next four: see handover.c */
    bool side_by_side;             /* for good: its threads each run frames of their own */
    bool has_moved;                /* its loop has come from another thread */
    uint8_t unlike_frames, trust;
    uint32_t marks_to_study;
    struct peer peers[PLACE_PEERS];

    /* While its loop moves: what the latest thread knew of the frames' length, as in struct pace.
     */
    struct {
        int64_t mean_sum, deviation_sum;
        unsigned steadiness;
    } pace;
    uint64_t last_turn, last_scoped; /* the latest turn, and its work in scopes */
    uint64_t left_over; /* length that threads which have ended leave to the next frame */

    /* How many threads have ended a frame here, and how many have ended after only one mark; and
     * when the first of those did, in profile time. */
    uint64_t lasting_threads, lone_threads, first_lone_end;

    /* Once it has been told apart: the place that stands for its loop, which is mostly itself.
     * Released after the next two. */
    struct place *loop;
    struct place *older;  /* of the two that were taken for one, the one that had run alone, */
    uint64_t mixed_since; /* until this profile time */
    uint64_t first_mark;

    /* The rest is kept only while it is studied, or once it has been told apart. */
    uint64_t marks; /* released after the latest one's time */
    uint64_t times[PLACE_MARKS_KEPT];
    const struct context_tree *studied_on;
    uint64_t usual_gap;
    int steadiness;

    /* See stretch.c. */
    uint64_t not_before, not_after; /* the scopes that do not always run there */
    uint64_t own_stretches;         /* from here to here on one thread; */
    uint64_t own_scopes, own_work;  /* what they all ran, and the latest one's work */
    int alike_before, alike_after;  /* how much those shared with another place are like them */
    int works_after;                /* votes */

    /* Of the marks that fibers make: see fiber_mark.h. */
    struct {
        uint64_t marks;
        struct marking_fiber *latest; /* released */
        bool several;          /* for good: one has marked in another's frame, or on its thread */
        bool have_moved;       /* for good: one has been resumed on another thread */
        bool are_brief;        /* one has marked once and handed over to the next */
        bool count_the_frames; /* for good, in place of the threads; released after the next */
        uint64_t threads_right_until; /* profile time */

        int beat_votes; /* see fiber_beat.c */
        struct place *part_of;
        uint64_t returns; /* from one that is part of it */
    } fibers;
};

/* Finds or adds; NULL if there are too many. `now` is the profile time. */
struct place *place_find(const void *address, uint64_t now);

/* The same, but it tries `likely` first, which may be NULL. */
static inline struct place *place_at(const void *address, struct place *likely, uint64_t now)
{
    return likely && LOAD(likely->address) == address ? likely : place_find(address, now);
}

/* The same for a fiber, whose mark before was at `last` or NULL: the place that this one counts
 * for. */
struct place *place_of_fibers_mark(const void *address, struct place *last, bool was_first,
                                   uint64_t now);

/* A thread has marked at one place and then at another: they may be different loops. */
void place_note_switch(struct place *from, struct place *to, const struct thread *thread);

/* Of this place and those that its threads also mark at, the one with the latest mark. */
const struct place *place_latest(const struct place *place);

/* Notes a mark at a place that is studied, and may tell it apart from a peer. */
void place_study(struct place *place, const struct context_tree *thread, uint64_t now);

/* Makes it a loop of its own if it is none yet, and returns the place that stands for that. */
struct place *place_loop(struct place *place);

/* Returns the mark's number, from 1. */
uint64_t place_add_mark(struct place *place, uint64_t now);

/* The profile time of a mark that has been made; 0 if that is too long ago. */
uint64_t place_time_of(const struct place *place, uint64_t mark);

void place_after_fork(void);

static inline bool place_counts_fibers(const struct place *place)
{
    return place && LOAD_ACQUIRE(place->fibers.count_the_frames);
}

static inline bool place_is_apart(const struct place *place)
{
    return place && LOAD_ACQUIRE(place->loop);
}
