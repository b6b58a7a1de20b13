/* The line at the foot of the screen where a filter or a speed-up is typed. */
#pragma once

#include "viewer/tui/line.h"
#include "viewer/tui/state.h"

/* False for keys, such as the arrows, that keep their usual action while it is open. */
bool prompt_takes(struct key key);
enum redo prompt_press(struct ui *ui, struct key key);

void prompt_describe(const struct ui *ui, int width, struct line *line);
