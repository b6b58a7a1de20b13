/* Loads a private copy of a shared library. The dynamic linker does not know of the copy, so the
 * program never binds to it, it never binds to the program, and it shares no state with a copy that
 * the program loads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A function that the copy is to call in place of the one with this name. */
struct replacement {
    const char *name;
    void *function;
};

/* A function of the copy's, and the pointer that is to get its address. */
struct entry_point {
    const char *name;
    void *pointer;
};

struct private_library {
    const char *soname;
    const struct replacement *replacements; /* both lists end with a NULL name */
    const struct entry_point *entry_points;

    /* The loader's. */
    bool loaded; /* released after the rest; the publisher acquires it */
    char *variables;
    const char *first_values;
    size_t variables_size;
};

/* For a constructor: later the program may be in a jail, or may fork in the middle of it.
 * The library's own constructors are not run, and it may have no thread-local variables. */
void private_library_load(struct private_library *library);

/* Sets its variables back to what they were when it was loaded. */
void private_library_reset(const struct private_library *library);
