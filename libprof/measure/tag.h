/* Tags: the process's situation. Each value has a slot, under which frames are added up. */
#pragma once

#include "libprof/base/symbol.h"
#include "protocol/summary.h"

/* One for each value, then one for each key's values past the limit. */
enum {
    TAG_SLOTS = MAX_TAG_VALUES + SUMMARY_MAX_TAG_KEYS
};

/* The tags of one frame. */
struct tag_set {
    uint8_t count, slots[SUMMARY_MAX_TAG_KEYS];
};

/* Goes up with each change. */
extern uint64_t tag_version;

/* A NULL value clears the key. */
void tag_change(const char *key, const char *value);

/* The tags in force, and any that were set after `*version` and have been cleared again: a frame
 * that tags itself and cleans up has had that tag. Updates `*version`, to one that is out of date
 * at once if the set holds such a tag. */
struct tag_set tag_set_since(uint64_t *version);

/* False if the slot is not in use. The strings last for good. */
bool tag_describe(unsigned slot, struct summary_tag *tag);
