/* What the viewer is looking at: the user's choice of process, threads and span, and the figures
 * that follow from it. */
#pragma once

#include "viewer/model/live/timeline.h"

enum span_choice {
    SPAN_CHOICE_BY_STATE, /* the latest window while it lives, and then the whole run */
    SPAN_CHOICE_RUN,
    SPAN_CHOICE_RECENT,
};

struct scene {
    /* The choice. */
    uint64_t process_id;
    uint64_t successor_id; /* of the same name and host, and first heard since that last spoke */
    uint64_t thread_key;   /* 0 for all; a key outlasts the indexes of one summary */
    enum tree_kind tree;
    enum span_choice span_choice;
    double speedup;
    bool merged;

    /* What scene_update makes of it. All but `sights` is valid only if `present`. */
    bool present;
    ARRAY(struct sight) sights; /* every process, in the order first heard */
    struct sight sight;
    size_t position;   /* among the sights */
    size_t peer_count; /* the sights with its name, itself too */
    enum span span;
    bool stale;             /* see sight_looks_stale; when merged, whether all are */
    struct figures figures; /* of the sight's summary, or of `sum` when merged */
    struct summary *sum;
    uint64_t figured_key; /* which sight the figures are of; 0 if they must be made anew */
};

/* Call it after the timeline or the choice has changed, before reading anything else.
 * True if the scene has just followed a program into its next run. */
bool scene_update(struct scene *scene, const struct timeline *timeline, uint64_t now_ns);

/* Call it for each summary that the timeline takes, so that a restart can be told. */
void scene_hear(struct scene *scene, const struct fleet *fleet, const struct process *process,
                bool is_new);

void scene_choose_process(struct scene *scene, uint64_t id);

/* Takes effect at once. Returns the row of the new tree that stands for `row`, or NULL. */
const struct row *scene_choose_tree(struct scene *scene, enum tree_kind tree,
                                    const struct row *row);

/* Goes from all threads through each in turn, and back to all. */
void scene_choose_next_thread(struct scene *scene);

/* Takes effect at once: the figures hold both spans. */
void scene_choose_span(struct scene *scene, enum span span);

enum span scene_span_of(const struct scene *scene, const struct sight *sight);

/* The loop that the heading speaks of: the chosen thread if it marks frames, else the first. */
uint32_t scene_loop(const struct scene *scene);

/* Whether a process has the shown one's name, and so belongs in a merged tree. */
bool scene_is_peer(const struct scene *scene, const struct sight *sight);

/* How many processes beside the shown one are stalled, silent or gone. */
size_t scene_others_in_trouble(const struct scene *scene);

/* The scene's request, for another summary. False if that has no such thread. */
bool scene_request(const struct scene *scene, const struct summary *summary,
                   struct figures_request *request);

void scene_free(struct scene *scene);

bool sight_is_live(const struct sight *sight);

/* Whether its figures could be taken for live ones that they are not. A recording's cannot. */
bool sight_looks_stale(const struct sight *sight);

/* A recording that stands at a running summary is not running now. */
bool sight_is_replayed(const struct sight *sight);

static inline enum span span_other(enum span span)
{
    return span == SPAN_RUN ? SPAN_RECENT : SPAN_RUN;
}

/* NULL if there is none. */
const struct row *row_find(const struct figures *figures, uint64_t id);
