/* Every name that the library keeps, stored once and for good. Finding and adding take no lock, so
 * a signal handler may do either, and a fork may come at any moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum symbol_kind {
    SYMBOL_FILE,
    SYMBOL_SITE, /* or handle. A site's parent is its file, and its number is its line */
    SYMBOL_PATH, /* one part of a path; parent: the path above it, if any */
    SYMBOL_GAUGE,
    SYMBOL_TAG_KEY,
    SYMBOL_TAG_VALUE, /* parent: its key */
    SYMBOL_FUNCTION,
    SYMBOL_KINDS,
};

enum {
    MAX_PATHS = 16384,
    MAX_SITES = 65536,
    MAX_GAUGES = 256,
    MAX_TAG_VALUES = 64,
    MAX_FUNCTIONS = 16384,
    MAX_SITE_NAME = 1023, /* it may be a whole path */
};

/* All but `related` and `code` is fixed before the symbol can be found. */
struct symbol {
    uint64_t hash;
    struct symbol *next;
    const char *text;
    const struct symbol *parent;
    const struct symbol
        *related;     /* of a path, the first site that led to it; of a site, its gauge */
    const void *code; /* of a site: an address in the function that holds it */
    uint32_t index;   /* counts from 0 in each kind */
    uint32_t number;
    uint16_t depth; /* 1 without a parent */
    uint8_t kind;
    bool verbatim; /* the text is as it was given */
};

/* Finds or adds the symbol with this kind, parent, number and text. A site's text is cut to
 * MAX_SITE_NAME bytes, and any other to SUMMARY_MAX_NAME bytes of valid UTF-8: see name.h.
 * NULL past the limit of its kind. */
struct symbol *symbol_intern(enum symbol_kind kind, const struct symbol *parent, uint32_t number,
                             const char *text);

/* The same, but NULL if it has not been added. */
struct symbol *symbol_find(enum symbol_kind kind, const struct symbol *parent, uint32_t number,
                           const char *text);
