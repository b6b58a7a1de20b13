/* The one list of what keys do. It gives the key map, the help screen and the manual's table,
 * and can be read without a terminal. */
#pragma once

#include "viewer/tui/state.h"

struct binding {
    int key; /* as in struct key; 0 ends the list */
    int argument;
};

enum action_place {
    ANYWHERE,
    WITH_PROCESS,
    ON_TIMELINE, /* there, these two take their keys from any other action */
    ON_CHART,    /* the timeline or the flame graph */
};

struct action {
    struct binding bindings[6];
    const char *help;
    enum redo (*run)(struct ui *ui, int argument); /* returns what must be worked out again */
    enum action_place place;
};

extern const struct action actions[];
extern const size_t action_count;

/* help.c: the names of its keys, a space apart: "Up Down k j". */
void action_keys_write(const struct action *action, struct text *out);

/* These do what a key, or the mouse, asks for. */
enum redo action_press(struct ui *ui, struct key key);
enum redo mouse_press(struct ui *ui, struct key key);

/* The handlers that the mouse shares. */
enum redo handle_move(struct ui *ui, int steps);
enum redo handle_fold(struct ui *ui, int folded);

/* navigate.c */
enum redo handle_open(struct ui *ui, int unused);
enum redo handle_tree(struct ui *ui, int tree);
enum redo handle_all_slow_frames(struct ui *ui, int unused);
enum redo handle_page(struct ui *ui, int page);
enum redo handle_back(struct ui *ui, int unused);
enum redo handle_next_process(struct ui *ui, int direction);
enum redo handle_merge(struct ui *ui, int unused);
enum redo handle_next_thread(struct ui *ui, int unused);

/* sampling.c */
enum redo handle_sample(struct ui *ui, int unused);
