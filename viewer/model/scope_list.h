/* A summary's whole-run figures as a flat list of scopes, in which each loop's frames count as one
 * more scope. Whatever is kept, plotted or compared for a scope then works for frames too. */
#pragma once

#include "protocol/containers/text.h"
#include "viewer/model/change/measure.h"

/* The leading loop of frames. Another is "(frame) THREAD"; a real path starts with a slash. */
#define FRAME_PATH "(frame)"
#define REQUEST_PATH "(request)"
#define LENGTH_PATH "(length)" /* of frames, with the same suffix */

static inline bool path_is_frames(const char *path)
{
    return text_starts_with(path, FRAME_PATH);
}

struct listed_scope {
    uint64_t id;           /* the same in every summary for the same path */
    const struct row *row; /* NULL for a loop, whose calls are frames and whose time is work */
    uint32_t thread;       /* of a loop, or of a row's part in one; else NO_INDEX */
    bool idle;
    struct row_figures figures;
    struct measure measure;
};

/* A zeroed one is ready for use. */
struct scope_list {
    struct figures figures;
    ARRAY(struct listed_scope) scopes; /* the loops first */
    struct measures measures;
    ARRAY(uint32_t) of_thread, of_path; /* indexes into `scopes` */
    struct text path;
};

/* Replaces the contents. The summary must outlive their use. */
void scope_list_fill(struct scope_list *list, const struct summary *summary);
void scope_list_free(struct scope_list *list);

/* The loop or kind of request whose calls are a scope's units; NULL if it goes by its own calls. */
const struct listed_scope *scope_list_unit(const struct scope_list *list,
                                           const struct listed_scope *scope);

/* The part of a row that is in the loop of this measure. It keeps the row's id. */
struct listed_scope scope_list_part(const struct scope_list *list, const struct listed_scope *scope,
                                    struct measure measure);

/* Valid until the next call of either. The second names the thread even of the leading loop. */
const char *scope_list_path(struct scope_list *list, const struct listed_scope *scope);
const char *scope_list_named_loop_path(struct scope_list *list, uint32_t thread);

/* Replaces `histogram`. It is left empty if the summary lacks some of the calls. */
void scope_list_histogram(const struct scope_list *list, const struct listed_scope *scope,
                          struct histogram *histogram);
