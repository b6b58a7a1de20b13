/* Cuts the long names that are on the screen together, so that they can still be told apart. */
#pragma once

#include "viewer/tui/label.h"

struct name {
    struct text whole; /* as label_write gives it */
    int width;         /* the room that it has */
    bool is_path;
};

/* A zeroed one is empty. */
typedef ARRAY(struct name) name_list;

void names_add(name_list *names, const char *name, int width, bool is_path);

/* A path keeps its end, and any other name both ends. If that could as well be another of the
 * names, it keeps the places where they differ. */
struct label names_cut(const name_list *names, size_t index);

/* The same for one that has no others beside it, and is no path. */
struct label name_cut(const char *name, int width);

void names_free(name_list *names);
