/* The live viewer: it is handed summaries, keys and the time, and paints the screen. */
#pragma once

#include "viewer/model/live/playback.h"
#include "viewer/model/source_status.h"
#include "viewer/tui/terminal.h"

struct ui;

struct ui *ui_new(void);
void ui_free(struct ui *ui);

/* Takes the summary. */
void ui_take_summary(struct ui *ui, const struct arrival *arrival);

/* So that figures can be made on another thread: see view_state_wants. */
bool ui_wants_figures(const struct ui *ui, const struct summary *summary,
                      struct figures_request *request);
void ui_offer_figures(struct ui *ui, struct figures *figures);

void ui_take_problem(struct ui *ui, const char *message, uint64_t now_ns);

/* Borrows its label. */
void ui_set_link(struct ui *ui, size_t index, struct source_status link);

/* Borrows the advice on programs that publish where no source listens.
 * Its indented lines are commands. */
void ui_set_unseen(struct ui *ui, const char *lines);

/* For marking the processes that have vanished. */
struct fleet *ui_fleet(struct ui *ui);

/* For a change that no summary brings, such as a file's end. */
void ui_refresh_soon(struct ui *ui);

/* Adds the runs that the user wants sampled and that have not ended, with a space after each. */
void ui_sampled_runs_write(struct ui *ui, struct text *runs);

/* False once the user has asked to quit. */
bool ui_press(struct ui *ui, struct key key, uint64_t now_ns);

/* When the screen next needs painting. */
uint64_t ui_due_ns(const struct ui *ui);
void ui_paint(struct ui *ui, uint64_t now_ns);
