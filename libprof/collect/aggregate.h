/* What all threads have measured, living and ended, summed by thread name and in nanoseconds.
 * Whoever holds the collector's lock may use it. */
#pragma once

#include "libprof/measure/loop.h"
#include "libprof/measure/thread.h"

enum {
    MAX_GROUPS = 256
};

/* Durations in both spans. */
struct span_buckets {
    struct buckets *buckets[SPAN_COUNT];
    bool lost;
};

/* The threads with one name that mark frames, or those that do not. */
struct group {
    char name[3 * THREAD_NAME_SIZE]; /* room for each byte to become U+FFFD */
    bool marks_frames;
    uint32_t index;
    uint64_t first_mark; /* profile time */
    struct frame_counters frames[SPAN_COUNT];
    struct span_buckets histogram;
    struct tag_sums {
        uint64_t frames, max_work_ns;
        double work_ns;
    } by_tag[TAG_SLOTS];
    struct entry *entries;
};

/* The contexts of a group's threads that have the same chain of paths. */
struct entry {
    struct group *group;
    struct entry *caller;
    const struct symbol *path;
    bool idle;
    uint32_t index; /* in order of making, so a caller's is lower */
    uint64_t users; /* the contexts that have been added to it and not moved away */
    uint64_t born;  /* the earliest of theirs */

    struct context_counters in[SPAN_COUNT];
    uint64_t window; /* which one the recent counters are of */
    struct span_buckets histogram;
    double *self_ns_by_tag;

    /* A thread without frames cannot tell when one ends. Its time waits here until one has. */
    double unsettled_self_ns;
    uint64_t unsettled_count;
    bool unsettled;

    struct entry *next, *next_in_group, *next_in_chain, *next_unsettled;
};

extern struct aggregate {
    struct arena arena, histogram_arena;  /* apart, so that counters outlast histograms */
    struct group *groups[MAX_GROUPS + 2]; /* two more for the names past the limit */
    uint32_t group_count;
    struct entry *first_entry, *last_entry, *unsettled, **chains;
    uint32_t entry_count;
    struct slow_log slow;

    uint64_t window;
    uint64_t last_mark;           /* profile time */
    uint64_t cost_ns[SPAN_COUNT]; /* of the calls on the program's threads */
} aggregate;

/* These find or add, and are NULL when there is no memory. Past the limit on entries, the path is
 * the overflow row's. */
struct group *aggregate_group(const char *name, bool marks_frames);
struct entry *aggregate_entry(struct group *group, struct entry *caller, const struct symbol *path,
                              bool idle);

/* Call it before using an entry's recent counters: they are emptied only when next needed. */
void entry_enter_window(struct entry *entry);

/* Makes room for these buckets in both spans; or notes that the histogram is lost, for good. */
bool span_buckets_cover(struct span_buckets *histogram, struct bucket_range range);

void entry_add_unsettled(struct entry *entry, uint64_t self_ns, uint64_t count);

/* Takes back what entry_add_unsettled added, whether it has been settled or not. */
void entry_remove_framed(struct entry *entry, uint64_t self_ns, uint64_t count);

/* If a frame has ended in this window, the time that was waiting for one is in a frame. */
void aggregate_settle(void);

void aggregate_next_window(void);
void aggregate_after_fork(void);
