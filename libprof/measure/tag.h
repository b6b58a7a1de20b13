/* Tags: the process's situation. Each value has a slot, under which frames are added up. */
#pragma once

#include "libprof/base/atomic.h"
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

/* The values that a thread has set itself, by key. They hold for its frame or request, whatever
 * other threads set meanwhile. */
struct own_tags {
    uint8_t keys; /* a bit for each */
    uint8_t slots[SUMMARY_MAX_TAG_KEYS];
};

/* Since the thread's last frame ended, and its last request. */
extern THREAD_LOCAL struct own_tags tags_of_frame, tags_of_request;

/* A NULL value clears the key. */
void tag_change(const char *key, const char *value, bool in_request);

/* The tags in force, with the thread's own in their place. Those are then forgotten. */
struct tag_set tag_set_take(struct own_tags *own);

/* The same for the frame that ends now, given the set and the version of the one before. A frame
 * also has any tag that was set and cleared within it. */
void tag_set_update(struct tag_set *set, uint64_t *version);

/* False if the slot is not in use. The strings last for good. */
bool tag_describe(unsigned slot, struct summary_tag *tag);

/* Whether requests keep changing this slot's key, so that only those that set it have it. */
bool tag_is_per_request(unsigned slot);
