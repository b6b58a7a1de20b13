/* A row's name in the scopes table, with its indent, its fold's sign and its remarks. */
#pragma once

#include "viewer/tui/names.h"
#include "viewer/tui/state.h"

/* The width that the name column could use. */
int scope_names_longest(const struct ui *ui);

/* Adds the name with the room that it has in a column of this width; then paints it, as cut. */
void scope_name_add(const struct ui *ui, const struct outline_line *line, int width,
                    name_list *names);
void scope_name_paint(const struct ui *ui, const struct outline_line *line, const char *name,
                      int width, enum style style, struct canvas *canvas);
