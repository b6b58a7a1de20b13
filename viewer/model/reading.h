/* A summary's whole-run figures as a flat list of scopes, in which each loop's frames count as one
 * more scope. Whatever is kept, plotted or compared for a scope then works for frames too. */
#pragma once

#include "viewer/model/change.h"

/* The headline loop. Another is "(frame) THREAD"; a real path starts with a slash. */
#define FRAME_PATH "(frame)"

struct scope_reading {
    uint64_t id;           /* the same in every summary for the same path */
    const struct row *row; /* NULL for a loop, whose calls are frames and whose time is work */
    uint32_t loop;         /* the thread whose frames `cost` counts, or NO_INDEX */
    bool idle;
    struct row_figures figures;
    struct cost cost;
};

/* A zeroed one is ready for use. */
struct reading {
    struct figures figures;
    ARRAY(struct scope_reading) scopes; /* the loops first, led by the headline one */
    struct text path;
};

/* Replaces the contents. The summary must outlive their use. */
void reading_take(struct reading *reading, const struct summary *summary);
void reading_free(struct reading *reading);

/* Both are valid until the next call of either. */
const char *reading_path(struct reading *reading, const struct scope_reading *scope);
const char *reading_loop_path(struct reading *reading, uint32_t thread);

/* Replaces `histogram`. It is left empty if the summary lacks some of the calls. */
void reading_histogram(const struct reading *reading, const struct scope_reading *scope,
                       struct histogram *histogram);
