/* The live viewer: it is handed summaries, keys and the time, and paints the screen. */
#pragma once

#include "viewer/model/live/timeline.h"
#include "viewer/tui/terminal.h"

enum ui_link_state {
    UI_LINK_UP,
    UI_LINK_LOST,
    UI_LINK_ENDED,
    UI_LINK_FAILED,
};

/* One source, as the screen lists it. */
struct ui_link {
    const char *label;
    enum ui_link_state state;
    double read_percent; /* of a file; NaN for any other source */
};

struct ui;

struct ui *ui_new(void);
void ui_free(struct ui *ui);

/* Takes the summary. */
void ui_take_summary(struct ui *ui, const struct arrival *arrival);
void ui_take_problem(struct ui *ui, const char *message, uint64_t now_ns);
void ui_set_link(struct ui *ui, size_t index, struct ui_link link);

/* For marking the processes that have vanished. */
struct fleet *ui_fleet(struct ui *ui);

/* False once the user has asked to quit. */
bool ui_press(struct ui *ui, struct key key, uint64_t now_ns);

/* When the screen next needs painting. */
uint64_t ui_due_ns(const struct ui *ui);
void ui_paint(struct ui *ui, uint64_t now_ns);
