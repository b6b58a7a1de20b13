/* What the viewer is looking at: the user's choice of process, threads and span, and the figures
 * that follow from it. */
#pragma once

#include "viewer/model/live/figures_cache.h"
#include "viewer/model/live/playback.h"
#include "viewer/model/live/row_search.h"

enum span_choice {
    SPAN_CHOICE_BY_STATE, /* the latest window while it lives, and then the whole run */
    SPAN_CHOICE_RUN,
    SPAN_CHOICE_RECENT,
};

struct view_state {
    /* The choice. */
    uint64_t process_id;
    uint64_t successor_id;               /* its restart, if that began after `runs_at_choice` */
    uint64_t runs_heard, runs_at_choice; /* the fleet's run count: now, and at that moment */
    uint64_t thread_key;                 /* 0 for all; a key outlasts the indexes of one summary */
    enum tree_kind tree;
    enum span_choice span_choice;
    double speedup;
    bool merged;
    struct map seen;  /* the slow frames that were looked at: see incident.h */
    bool is_unchosen; /* it shows that process only because it was heard first */

    /* Set by view_state_update. All but `processes` is valid only if `present`. */
    bool present;
    ARRAY(struct process_view) processes; /* every process, in the order first heard */
    struct process_view process;
    size_t position;        /* among the processes */
    size_t same_name_count; /* the processes with its name, itself too */
    enum span span;
    bool stale;                     /* see process_view_looks_stale; when merged, whether all are */
    const struct figures *figures;  /* of its summary, or of `sum` when merged */
    const struct figures *by_scope; /* the flat list's, if they are quick to have */
    struct summary *sum;
    struct figures_cache cache;
};

/* Call it after the playback or the choice has changed, before reading anything else.
 * True if the view has just followed a program into its next run. */
bool view_state_update(struct view_state *view, const struct playback *playback, uint64_t now_ns);

/* Call it for each summary that the playback takes, to notice restarts. */
void view_state_note(struct view_state *view, const struct fleet *fleet,
                     const struct process *process, bool is_new);

/* Whether the next update would make figures of this summary, and by which request. Another thread
 * may then make them for each tree, and offer them once the playback has the summary. See
 * figures_cache_swap. */
bool view_state_wants(const struct view_state *view, const struct playback *playback,
                      const struct summary *summary, struct figures_request *request);
void view_state_offer(struct view_state *view, const struct playback *playback,
                      struct figures *figures);

void view_state_choose_process(struct view_state *view, uint64_t id);

/* Takes effect at once. Returns the row of the new tree that has `row`'s calls, or NULL. */
const struct row *view_state_choose_tree(struct view_state *view, enum tree_kind tree,
                                         const struct row *row);

/* Goes from all threads through each in turn, and back to all. */
void view_state_choose_next_thread(struct view_state *view);

/* Takes effect at once: the figures hold both spans. */
void view_state_choose_span(struct view_state *view, enum span span);

enum span view_state_span_of(const struct view_state *view, const struct process_view *process);

/* The loop in the header: the chosen thread if it marks frames, else the headline loop. */
uint32_t view_state_loop(const struct view_state *view);

/* Whether that loop stands for requests; and its noun, "request" or "frame". */
bool view_state_is_of_requests(const struct view_state *view);
const char *view_state_noun(const struct view_state *view);

/* Whether the rows come from more than one group of threads. */
bool view_state_has_several_threads(const struct view_state *view);

/* As loop_health, but what no longer runs is not sick. */
enum loop_health view_state_health(const struct view_state *view, uint32_t thread);

/* Whether a process has the shown one's name, and so belongs in a merged tree. Children
 * belong only with children. */
bool view_state_has_same_name(const struct view_state *view, const struct process_view *process);

/* Whether it is the shown one, or one of those merged. */
bool view_state_shows(const struct view_state *view, const struct process_view *process);

/* Of those, or of all: the one whose notable slow frame matters most. NULL if none has any. */
const struct process_view *view_state_most_notable(const struct view_state *view, bool of_all);

/* How many beside the shown one are troubled. */
size_t view_state_others_in_trouble(const struct view_state *view);

/* The view's request, for another summary. False if that has no such thread. */
bool view_state_request(const struct view_state *view, const struct summary *summary,
                        struct figures_request *request);

void view_state_free(struct view_state *view);

static inline enum span span_other(enum span span)
{
    return span == SPAN_RUN ? SPAN_RECENT : SPAN_RUN;
}
