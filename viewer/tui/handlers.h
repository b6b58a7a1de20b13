/* What each action does. Every handler returns what must be worked out again. */
#pragma once

#include "viewer/tui/state.h"

enum {
    FAR = 1 << 24 /* more steps than any page has lines */
};

enum shape {
    SHAPE_PATHS,
    SHAPE_CALLS,
    SHAPE_FLAT,
};

enum redo handle_move(struct ui *ui, int steps);
enum redo handle_move_by_screen(struct ui *ui, int direction);
enum redo handle_fold(struct ui *ui, int folded);
enum redo handle_fold_all(struct ui *ui, int folded);
enum redo handle_sort(struct ui *ui, int column);
enum redo handle_sort_by_next(struct ui *ui, int direction);
enum redo handle_invert(struct ui *ui, int unused);
enum redo handle_prompt(struct ui *ui, int kind);
enum redo handle_shape(struct ui *ui, int shape);
enum redo handle_page(struct ui *ui, int page);
enum redo handle_open(struct ui *ui, int unused);
enum redo handle_back(struct ui *ui, int unused);
enum redo handle_next_process(struct ui *ui, int direction);
enum redo handle_merge(struct ui *ui, int unused);
enum redo handle_next_thread(struct ui *ui, int unused);
enum redo handle_span(struct ui *ui, int unused);
enum redo handle_pause(struct ui *ui, int unused);
enum redo handle_step(struct ui *ui, int steps);
enum redo handle_leap(struct ui *ui, int direction);
enum redo handle_baseline(struct ui *ui, int take);
enum redo handle_quit(struct ui *ui, int unused);
enum redo handle_mouse(struct ui *ui, struct key key);
