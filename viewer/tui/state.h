/* All that the viewer remembers, shared by its pages and its actions. */
#pragma once

#include "viewer/model/live/baseline.h"
#include "viewer/model/live/breakdown.h"
#include "viewer/model/live/outline.h"
#include "viewer/tui/lanes.h"
#include "viewer/tui/list.h"
#include "viewer/tui/ui.h"

enum page_id {
    /* The tabs, which each show one process. */
    PAGE_SCOPES,
    PAGE_SLOW_FRAMES,
    PAGE_THREADS,
    PAGE_SITUATIONS,
    /* Opens over a tab. */
    PAGE_PROCESSES,
    /* These open over either. */
    PAGE_DETAILS,
    PAGE_TIMELINE,
    PAGE_SLOW_FRAME,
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

/* The slow frame that Enter was last pressed on. */
struct opened_frame {
    struct summary *summary; /* held */
    const struct summary_slow_frame *frame;
    struct lanes lanes;
};

struct ui {
    struct playback playback;
    struct view_state view;
    struct outline outline;
    struct breakdown breakdown;
    struct baseline baseline;
    bool comparing; /* the baseline applies to what is shown */

    enum page_id page; /* what is shown */
    enum page_id base; /* what Esc returns to: a tab, or the processes */
    enum page_id tab;  /* the tab that was shown last */
    struct list lists[PAGE_PROCESSES + 1];
    struct opened_frame opened;
    int scroll, page_height; /* of a page that is no list */
    enum prompt_kind prompt;
    struct text typed;

    ARRAY(struct source_status) links;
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
