/* The part of reading a thread that goes by frames or requests. For reader.c. */
#pragma once

#include "libprof/collect/context_reader.h"

/* What has already been taken from a loop. */
struct loop_taken {
    struct frame_totals totals;
    struct tag_totals by_tag[TAG_SLOTS];
    struct buckets *work_buckets, *length_buckets;
    struct late_frames {
        double count, work_ns, usual_ns; /* halved in each window that has any */
        uint64_t usual_taken, last_end;  /* the loop's, at the latest reading */
        double surprise;      /* summed while their mean is far above the other threads' */
        struct counts recent; /* in nanoseconds */
        uint64_t window;      /* which one those are of */
        bool is_light;
    } late; /* see member.h */
};

/* Adds to the reading's group what the thread's loop has counted since it was last read. */
void loop_read(const struct reading *reading, const struct thread *thread, const struct loop *loop,
               struct loop_taken *taken);
