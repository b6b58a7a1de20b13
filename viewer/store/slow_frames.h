/* A run's slow frames in the database, which keeps more of them than any one summary holds. */
#pragma once

#include "viewer/store/loops.h"
#include "viewer/store/roll_up.h"

/* Stores the slow frames of some summaries of one run. Set the first three in a zeroed one. */
struct slow_frame_writer {
    struct store *store;
    const struct run_age *age;
    const stored_loops *loops;

    struct map seen; /* from a frame's number to whether it came with its detail */
    bool knows_least;
    struct slow_rank {
        bool disturbed;
        double ms;
        uint64_t number;
    } least; /* of the frames that roll-up would keep for good */
};

/* Leaves out those that are there already, or that roll-up would drop. */
void slow_frames_store(struct slow_frame_writer *writer, const struct summary *summary);
void slow_frame_writer_free(struct slow_frame_writer *writer);

/* The id of a frame's row, or 0. */
int64_t slow_frame_find(struct store *store, int64_t run, uint64_t number);

/* Adds to a run's latest summary those of its worst stored frames that it lacks, and the details
 * that it lacks of its own. */
void slow_frames_restore(struct store *store, int64_t run, struct summary *summary);
