/* The pages that fill the middle of the screen, and the parts that they share, by file. */
#pragma once

#include "viewer/tui/line.h"
#include "viewer/tui/state.h"

/* What the keys and the mouse do on a page of boxes. */
struct chart {
    void (*move_by_rows)(struct ui *ui, int steps);
    void (*move_by_boxes)(struct ui *ui, int direction);
    void (*zoom)(struct ui *ui, int direction);
    void (*fit)(struct ui *ui); /* to the selection; or out again, if that fills the width now */
    void (*click)(struct ui *ui, int x, int y);
};

struct page {
    const char *title;         /* NULL for the scopes, whose title is "paths", "calls" or "flat" */
    const char *request_title; /* for a server, if it differs */
    const char *hints;         /* for the footer, as in "Esc back  w *": see footer.c */
    bool is_list;
    bool scrolls_itself;       /* though it is no list or chart */
    bool is_global;            /* it is not about one process */
    const struct chart *chart; /* may be NULL */
    /* Works out what paint needs. May be NULL. */
    void (*arrange)(struct ui *ui, enum redo redo);
    void (*paint)(struct ui *ui, struct canvas *canvas);
    /* For the foot of the screen: a line on the selection, and a caution. May be NULL. */
    void (*describe)(const struct ui *ui, int width, struct line *status, struct line *caution);
};

extern const struct page scopes_page, slow_frames_page, threads_page, situations_page, flame_page,
    frames_page, processes_page, details_page, timeline_page, slow_frame_page, sources_page,
    help_page;

/* ui.c: the page on the screen, which is the sources' until there is a process to show. */
const struct page *ui_page(const struct ui *ui);

/* Whether what it shows is not about one process, or one name. */
bool ui_is_global(const struct ui *ui);

/* The span of the figures on the page. */
enum span ui_span(const struct ui *ui);

/* header.c and footer.c */
enum {
    FOOTER_HEIGHT = 3
};
void header_paint(const struct ui *ui, struct canvas *canvas);
void footer_paint(const struct ui *ui, struct canvas *canvas, int lines_below);
enum style verdict_style(enum verdict verdict);
const char *span_name(enum span span);

/* The same, but with the true length of the shown window, if that is not the usual one. */
struct label shown_span_name(const struct view_state *view, enum span span);

/* notices.c: stalls, lost links and losses. */
void notices_paint(const struct ui *ui, struct canvas *canvas);

/* sampling.c, of the shown process. */
bool sampling_can_start(const struct ui *ui);
bool sampling_is_out_of_reach(const struct ui *ui);
void sampling_describe(const struct ui *ui, struct line *line);
void sampling_paint_fault(const struct ui *ui, struct canvas *canvas);

/* scopes.c */
const struct row *scopes_selected_row(const struct ui *ui);
const struct outline_line *scopes_selected_line(const struct ui *ui);
void scopes_fold(struct ui *ui, bool folded);
void scopes_switch_tree(struct ui *ui, enum tree_kind tree);

/* scope_words.c. The first is the name of the loop that a row is measured against, or NULL if that
 * is the one in the header. */
const char *scope_other_loop(const struct view_state *view, const struct row *row);
struct label scope_what_if(const struct view_state *view, const struct row *row);
void scope_describe(const struct ui *ui, const struct row *row, int width, struct line *status,
                    struct line *caution);
void scope_describe_heaviest(const struct ui *ui, int width, int rank, struct line *line);

/* flame.c: makes the selected box the scopes' selection; false if there is none. */
bool flame_keep_selection(struct ui *ui);

/* trends.c */
struct label trend_sparkline(const struct process_view *process, uint64_t series, int width);
struct label trend_row_sparkline(const struct view_state *view, const struct row *row, int width);
void trend_chart(const struct process_view *process, uint64_t series, enum unit unit, int height,
                 struct canvas *canvas);
void trend_row_chart(const struct view_state *view, const struct row *row, int height,
                     struct canvas *canvas);
void histogram_chart(const struct histogram *histogram, int width, int height,
                     struct canvas *canvas);

/* gauges.c. A gauge's id in the list is its series; this is the id of their heading. */
#define GAUGES_ID 1
const struct summary_gauge *gauge_find(const struct summary *summary, uint64_t id);
struct label gauge_label(double value);
struct label gauge_extremes(const struct summary_gauge *gauge); /* empty if unknown */
void gauge_paint(const struct process_view *process, const struct summary_gauge *gauge,
                 struct canvas *canvas);

/* slow_frames.c. Without an item, or a selection, these give NULL. */
const struct listed_frame *slow_frames_item(const struct ui *ui, const struct ranked *item);
const struct listed_frame *slow_frames_selected(const struct ui *ui);

/* Whether they are those of several processes. */
bool slow_frames_are_of_several(const struct ui *ui);

/* timeline.c: opens the selected slow frame. */
void opened_frame_choose(struct ui *ui);
void opened_frame_free(struct opened_frame *opened);

/* loops.c and loop_table.c. The rate of a pool, or of requests, is summed over the threads. */
double loop_rate(const struct summary *summary, uint32_t thread, const struct loop_figures *loop);
struct label member_label(const struct summary *summary, const struct summary_member *member);
void loops_describe(const struct view_state *view, struct line *line);
void process_describe_sickness(const struct process_view *process, struct line *line);
void loop_table_paint(const struct view_state *view, struct canvas *canvas);

/* threads.c */
struct label stack_label(const struct summary *summary, const struct summary_stack *stack,
                         int width);
void stacks_paint_briefly(const struct process_view *process, struct canvas *canvas);

/* states.c */
const char *state_word(const struct process_view *process);
struct label state_label(const struct process_view *process); /* also says how late it is */
enum style state_style(const struct process_view *process);
int state_order(const struct process_view *process); /* the most troubled first */

/* "3 running, 1 gone", of all or of those with the shown one's name. */
void states_count(const struct view_state *view, bool same_name_only, struct line *line);

/* processes.c: SPAN_RUN if every listed process shows its whole run. */
enum span processes_span(const struct view_state *view);

/* Selects the first process in trouble, or else the shown one. */
void processes_select_first(struct ui *ui);
/* Sorts the processes by the column most like this one of the scopes. */
void processes_sort_like(struct list *list, int scope_column);

/* prompt.c. False for keys, such as the arrows, that keep their usual action while it is open. */
bool prompt_takes(struct key key);
enum redo prompt_press(struct ui *ui, struct key key);

void prompt_describe(const struct ui *ui, int width, struct line *line);
