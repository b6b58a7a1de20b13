/* What all threads have measured, living and ended, summed by group and in nanoseconds.
 * Whoever holds the collector's lock may use it. */
#pragma once

#include "libprof/collect/slow_log.h"
#include "libprof/measure/fiber_loop.h"
#include "protocol/containers/map.h"

enum {
    MAX_GROUPS = 256,
    GROUP_PLACES = 8,
    ENDED_KEPT = 32,
    SLOW_SPELLS = 64,
};

/* Durations in both spans. */
struct span_buckets {
    struct buckets *buckets[SPAN_COUNT];
    bool lost;
};

struct thread_label {
    char text[3 * THREAD_NAME_SIZE]; /* room for each byte to become U+FFFD */
};

enum group_kind {
    GROUP_WORKERS,  /* threads that mark no frames */
    GROUP_STARTING, /* those that have marked, but ended no frame: their loop is not known yet */
    GROUP_LOOP,
    GROUP_DISSOLVED, /* was a loop, until it proved to be several or a part of one */
    GROUP_REQUESTS,  /* all those of the process; it has no entries */
    GROUP_KINDS,
};

/* One thread of a pool. Its times are of its mean frame, lately. */
struct member {
    struct thread_label name;
    uint32_t tid;
    uint64_t work_ns;
    uint64_t usual_ns;            /* for the paths of its requests; 0 for frames */
    struct counts in[SPAN_COUNT]; /* its work in nanoseconds, and its frames */
    uint64_t window;              /* which one the recent ones are of */
    bool is_proved;               /* it is far above the others, and not by chance */
    bool has_ended;
};

/* Threads that are summed as one: see group.c. */
struct group {
    enum group_kind kind;
    uint32_t index;
    struct thread_label name, stem;
    bool has_other_names; /* with other stems */
    bool moves;           /* its loop runs on one of its threads at a time */
    bool takes_the_rest;  /* past the limit */
    const void *places[GROUP_PLACES];
    const struct place *turns_at;       /* of a loop that is not its threads' own */
    const struct fiber_loop *of_fibers; /* if fibers mark its frames */
    uint64_t settled_frames;            /* this and the next: see fiber_loops_settle */
    int64_t unframed_turns;
    uint32_t most_fibers; /* at once */
    const struct symbol *main_path;
    ARRAY(uint64_t) slots; /* see group_take_slot */
    uint64_t threads_ever; /* less those that have moved away */
    uint64_t threads_ended;
    struct group *successor; /* where the last of those went */
    uint64_t logs_lost_at;   /* when the latest ended, of those whose call logs are not kept */

    uint64_t first_start, last_end; /* of its frames, in profile time */
    uint32_t first_tid;             /* of the thread that began them */
    struct frame_counters frames[SPAN_COUNT];
    uint64_t paced_frames, held_pace;
    uint64_t judged_slow; /* frames that were slow only beside its others, not by their thread */
    bool has_named_frames;
    ARRAY(struct single) latest; /* up to SINGLES_MOST, the oldest first; see group_has_singles */
    struct span_buckets work_histogram, length_histogram;
    struct member worst_member, best_member; /* see member.h */
    uint64_t light_members;
    struct tag_sums {
        uint64_t frames, max_work_ns;
        double work_ns;
    } by_tag[TAG_SLOTS];
    struct entry *entries;
    struct early_counters *early; /* by an entry's index: see late_loop.h */
    uint32_t early_count;
};

static inline bool group_marks_frames(const struct group *group)
{
    return group->kind != GROUP_WORKERS && group->kind != GROUP_DISSOLVED;
}

/* Whether its frames come one after another. */
static inline bool group_has_singles(const struct group *group)
{
    return group->kind == GROUP_LOOP && (group->threads_ever == 1 || group->moves);
}

/* The contexts of a group's threads that have the same chain of paths. */
struct entry {
    struct group *group;
    struct entry *caller;
    const struct symbol *path;
    const struct fiber_loop *fiber_loop; /* as in a context */
    bool idle, request;
    bool kept;                         /* see entry_keep */
    const struct symbol *request_path; /* of the request that it is, or lies in */
    uint32_t index;                    /* in order of making, so a caller's is lower */
    uint64_t users;          /* the contexts that have been added to it and not moved away */
    struct entry *successor; /* where the last of those went */
    uint64_t born;           /* the earliest of theirs */

    struct context_counters in[SPAN_COUNT];
    uint64_t window; /* which one the recent counters are of */
    struct span_buckets histogram;
    double *self_ns_by_tag;
    double unsampled_self_ns;  /* in windows with no sampling */
    double self_under_perf_ns; /* on threads that had perf's timer: see looks.h */

    double self_ns_in_fibers;  /* those that mark frames */
    uint64_t open_suspensions; /* see suspension.h */

    /* A thread without frames cannot tell when one ends. Its time waits here until one has. */
    double unsettled_self_ns;
    uint64_t unsettled_count;
    bool unsettled;

    struct entry *next, *next_in_group, *next_in_chain, *next_unsettled;
};

extern struct aggregate {
    struct arena arena, histogram_arena; /* apart, so that counters outlast histograms */
    struct group *groups[MAX_GROUPS + GROUP_KINDS], *requests;
    uint32_t group_count;
    uint32_t pools_found; /* how many loops have had a second thread */
    struct entry *first_entry, *last_entry, *unsettled, **chains;
    uint32_t entry_count;

    struct fiber_loop_taken {
        struct group *group;
        struct loop_taken *stripes[FIBER_STRIPES];
        int64_t unframed_turns;
    } of_fiber_loops[FIBER_LOOPS];
    struct map ns_in_own_contexts; /* by a path's index: in those of the loop that it belongs to */

    struct slow_log slow;
    struct map slow_sums; /* see slow_usual.c */
    struct slow_spell {
        uint64_t start, end;           /* profile time */
    } slow_spells[SLOW_SPELLS];        /* see bystander.h */
    uint64_t slow_spells_since;        /* earlier ones are forgotten */
    size_t detail_credit, next_detail; /* see builder_slow.c */
    struct ended_thread {
        struct thread *thread;
        struct group *group;
        uint64_t work; /* ticks */
    } ended[ENDED_KEPT];

    uint64_t window;
    uint32_t late_loops;
    uint64_t last_mark, settled_until; /* profile time */
    uint64_t cost_ns[SPAN_COUNT];      /* of the calls on the program's threads */
} aggregate;

/* Finds or adds, and is NULL when there is no memory. Past the limit on entries, the path is the
 * overflow row's. `flags` are a site's. */
struct entry *aggregate_entry(struct group *group, struct entry *caller, const struct symbol *path,
                              unsigned flags, const struct fiber_loop *fiber_loop);

/* The same for a context, in any group. NULL too for the time that a worker spends in no scope. */
struct entry *aggregate_entry_of(struct group *group, const struct context *context);

/* Keeps it and its callers in every summary, whichever contexts move away. */
void entry_keep(struct entry *entry);

/* Call it before using an entry's recent counters: they are emptied only when next needed. */
void entry_enter_window(struct entry *entry);

/* Makes room for these buckets in both spans; or notes that the histogram is lost, for good. */
bool span_buckets_cover(struct span_buckets *histogram, struct bucket_range range);

/* Takes these counts, which may be NULL, out of one histogram's span and adds them to another's. */
void span_buckets_move(struct buckets *moved, enum span span, struct span_buckets *from,
                       struct span_buckets *to);

void span_buckets_copy(const struct span_buckets *from, enum span span, struct histogram *to);

void entry_add_unsettled(struct entry *entry, uint64_t self_ns, uint64_t count);

/* Takes back what entry_add_unsettled added, whether it has been settled or not. */
void entry_remove_framed(struct entry *entry, uint64_t self_ns, uint64_t count);

/* If a frame has ended in this window, the time that was waiting for one is in a frame. */
void aggregate_settle(void);

void aggregate_next_window(void);
void aggregate_after_fork(void);

static inline void aggregate_add_cost(uint64_t ns)
{
    for (enum span span = SPAN_RUN; span < SPAN_COUNT; span++)
        aggregate.cost_ns[span] += ns;
}
