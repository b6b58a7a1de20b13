/* Records in time order that fit a memory budget by growing sparser, never shorter. */
#pragma once

#include "protocol/containers/array.h"

#include <stdint.h>

struct thinned_entry {
    uint64_t from_ns, to_ns; /* the time that it covers */
    void *data;              /* owned by the list */
    size_t size;
};

/* A zeroed one is empty. */
struct thinned_list {
    void (*release)(void *data);         /* NULL for free */
    ARRAY(struct thinned_entry) entries; /* by to_ns */
    size_t bytes;
};

struct thinning {
    size_t max_bytes, max_entries;
    bool evenly;      /* else the older an entry, the sooner it goes */
    uint64_t keep_ns; /* the entry that is current at this time stays */
    /* Merges an entry that is about to be dropped into the next. May be NULL. */
    void (*merge)(struct thinned_entry *later, const struct thinned_entry *earlier);
};

void thinned_list_add(struct thinned_list *list, struct thinned_entry entry);

/* If the list is past a limit, thins it to well under, so that thinning is rare. The first and
 * the last entry always stay. */
void thinned_list_thin(struct thinned_list *list, const struct thinning *thinning);

/* How many entries end at or before this time. */
size_t thinned_list_count_until(const struct thinned_list *list, uint64_t time_ns);

void thinned_list_free(struct thinned_list *list);
