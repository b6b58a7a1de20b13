/* Every name that the library keeps, stored once and for good. Finding and adding take no lock, so
 * a signal handler may do either, and a fork may come at any moment. */
#pragma once

#include <stdint.h>

enum symbol_kind {
    SYMBOL_FILE,
    SYMBOL_SITE, /* parent: its file, if any; number: see site.c */
    SYMBOL_PATH, /* one part of a path; parent: the path above it, if any */
    SYMBOL_GAUGE,
    SYMBOL_TAG_KEY,
    SYMBOL_TAG_VALUE, /* parent: its key */
    SYMBOL_KINDS,
};

enum {
    MAX_PATHS = 16384,
    MAX_SITES = 65536,
    MAX_GAUGES = 256,
    MAX_TAG_VALUES = 64,
};

struct symbol {
    const char *text;
    const struct symbol *parent;
    uint64_t number;
    uint32_t index;            /* below the limit of its kind */
    uint32_t depth;            /* 1 without a parent */
    const struct symbol *site; /* of a path: the first one that led to it */
    uint64_t hash;
    struct symbol *next;
};

/* Finds or adds the symbol with this kind, parent, number and text. The text is cut to
 * SUMMARY_MAX_NAME bytes of valid UTF-8. NULL past the limit of its kind. */
struct symbol *symbol_intern(enum symbol_kind kind, const struct symbol *parent, uint64_t number,
                             const char *text);
