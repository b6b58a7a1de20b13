/* Looks for a slow frame's cause on other threads. Times are in ticks. */
#pragma once

#include "libprof/collect/call_reader.h"

/* One frame's search. Zero the rest of it, and begin with its own thread. */
struct cause_search {
    struct kept_frame *kept;
    uint64_t usual_since; /* the frames from then until this one are the usual */
    double usual_frames;
    uint64_t wait_end, excess; /* of the scope that its own thread blames */
    uint64_t wait_scope_end;   /* that scope may go on to run jobs */
    uint64_t horizon;          /* what goes on from the end of that until this has not stopped */
    bool named_as_wait;
    struct map
        worked_until; /* by a group's index: its last moment in a scope before the wait ended */
    ARRAY(struct suspect) suspects;
    struct map indexes; /* of those, by group and path */
    ARRAY(struct suspended_job) jobs;
    struct map job_indexes; /* by site */
};

/* Calls are wanted from `usual_since` on. */
void cause_start(struct cause_search *search, struct kept_frame *kept);

void cause_add_own_thread(struct cause_search *search, const seen_calls *calls);
void cause_add_other_thread(struct cause_search *search, const struct thread *thread,
                            struct group *group, const seen_calls *calls);

/* For any thread, its own too. It reads over `calls`. */
void cause_add_resumed(struct cause_search *search, const struct thread *thread,
                       const struct group *group, seen_calls *calls);

/* Fills in the frame's `others`, and frees the search. */
void cause_finish(struct cause_search *search);
