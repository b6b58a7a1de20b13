/* All that the viewer remembers, shared by its pages and its actions. */
#pragma once

#include "viewer/chart/flame.h"
#include "viewer/model/live/baseline.h"
#include "viewer/model/live/breakdown.h"
#include "viewer/model/live/latest_frames.h"
#include "viewer/model/live/outline.h"
#include "viewer/tui/lanes.h"
#include "viewer/tui/list.h"
#include "viewer/tui/ui.h"

/* Pages share their signatures, and so do the handlers of keys. */
#define UNUSED __attribute__((unused))

enum page_id {
    /* The tabs, which each show one process. */
    PAGE_SCOPES,
    PAGE_SLOW_FRAMES,
    PAGE_THREADS,
    PAGE_SITUATIONS,
    PAGE_FLAME,
    PAGE_FRAMES,
    /* Opens over a tab. */
    PAGE_PROCESSES,
    /* These open over either. */
    PAGE_DETAILS,
    PAGE_TIMELINE,
    PAGE_SLOW_FRAME,
    /* These open over any of the above. */
    PAGE_SOURCES,
    PAGE_HELP,
    PAGE_COUNT,
};

/* What must be worked out again. Each includes those before it. */
enum redo {
    REDO_NOTHING,
    REDO_LINES,
    REDO_ORDER,
    REDO_VIEW,
};

enum column_choice {
    COLUMNS_BY_PROGRAM, /* per frame where frames lead, and else per call */
    COLUMNS_PER_FRAME,
    COLUMNS_PER_CALL,
};

enum prompt_kind {
    PROMPT_NONE,
    PROMPT_FILTER,
    PROMPT_SPEEDUP,
};

enum {
    KEPT_PROBLEMS = 50
};

struct timed_text {
    char *text;
    uint64_t time_ns;
};

/* An item of the slow frames' list. It borrows from the view. */
struct listed_frame {
    const struct process_view *process;
    const struct summary_slow_frame *frame;
};

/* The slow frame that Enter was last pressed on. */
struct opened_frame {
    struct summary *summary; /* held */
    const struct summary_slow_frame *frame;
    struct lanes lanes;
};

struct flame_page {
    struct flame layout;
    uint64_t zoom_id;           /* of the row that fills the width; 0 for all the work */
    uint32_t zoom, selected;    /* boxes */
    int top, width, scroll;     /* as last painted */
    enum tree_kind tree_behind; /* which the scopes' page had before */
};

/* A process that the user has asked to sample call stacks. */
struct sampled_run {
    uint64_t id, since_ns;
};

struct ui {
    struct playback playback;
    struct view_state view;
    struct outline outline;
    enum column_choice column_choice;
    struct breakdown breakdown;
    struct baseline baseline;
    struct heaviest_rows heaviest; /* for the header; it borrows from the view */
    uint64_t heaviest_id;          /* of its work, to outlast that */
    struct map varying_tags;
    bool comparing; /* the baseline applies to what is shown */

    enum page_id page;    /* what is shown */
    enum page_id base;    /* what Esc returns to: a tab, or the processes */
    enum page_id tab;     /* the tab that was shown last */
    enum page_id covered; /* what the help or the sources opened over */
    struct list lists[PAGE_PROCESSES + 1];
    ARRAY(struct listed_frame) slow_frames;
    bool slow_frames_of_all; /* processes, and not only of the shown ones */
    struct opened_frame opened;
    struct flame_page flame;
    struct latest_frames latest_frames;
    int scroll, page_height; /* of a page that is no list */
    enum prompt_kind prompt;
    struct text typed;

    ARRAY(struct sampled_run) sampled;
    ARRAY(struct source_status) links;
    const char *unseen;                /* see ui_set_unseen */
    ARRAY(struct timed_text) problems; /* the latest, oldest first */
    uint64_t problem_count, problems_dismissed;
    struct timed_text remark; /* what the last key had to say */

    enum redo redo;
    uint64_t now_ns, refreshed_ns, refresh_due_ns;
    bool unpainted, quitting;
};

/* The list on the screen, or NULL. */
struct list *ui_list(struct ui *ui);

static inline bool ui_is_flat(const struct ui *ui)
{
    return ui->view.tree == TREE_FLAT;
}

void ui_remark(struct ui *ui, const char *text);
