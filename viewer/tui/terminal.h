/* Takes the terminal over, reads its keys, and gives it back. */
#pragma once

#include "protocol/containers/text.h"

#include <stdio.h>

/* Text comes byte by byte, and one of curses' KEY_ codes is that code negated. */
struct key {
    int code;
    enum {
        MOUSE_NONE,
        MOUSE_CLICK,
        MOUSE_WHEEL_UP,
        MOUSE_WHEEL_DOWN
    } mouse;
    int x, y;
};

enum {
    ESCAPE = 27
};

struct screen; /* curses' SCREEN */

/* Draws on `output` as the terminal that TERM names, and reads keys from `input`. On failure it
 * returns NULL and adds the cause to `error`. */
struct screen *terminal_open(FILE *output, FILE *input, bool mouse, struct text *error);
void terminal_close(struct screen *screen);

/* Takes the next key without waiting. A change of size counts as one. After a Ctrl-Z, this is
 * where the program stops. */
bool terminal_read(struct key *key);
