/* Tags: the process's situation. */
#include "libprof/measure/tag.h"

#include "libprof/base/clock.h"
#include "libprof/base/loss.h"

/* A key's state is one word, so that it changes at once: the version at which it was last given a
 * value, that value's slot, whether it is still in force, and whether the key is the requests' own.
 * 0 before its first value. */
enum {
    STATE_IN_FORCE = 1,
    STATE_PER_REQUEST = 2,
    STATE_SLOT_SHIFT = 2,
    STATE_VERSION_SHIFT = 10,
};

enum {
    PER_REQUEST_CHANGES = 4,
    PER_REQUEST_MS = 1000,
};

/* Versions are even. An odd one stands between two, and so never equals the current one. */
static uint64_t tag_version;

THREAD_LOCAL struct own_tags tags_of_frame, tags_of_request;

static uint64_t states[SUMMARY_MAX_TAG_KEYS];
static const struct symbol *slot_symbols[TAG_SLOTS]; /* a value; in the last slots, a key */

/* Requests' latest changes of each key. Any thread writes; a lost update only delays the verdict.
 */
static struct changes {
    uint64_t since, count;
} changes[SUMMARY_MAX_TAG_KEYS];

static uint8_t slot_in(uint64_t state)
{
    return (uint8_t)(state >> STATE_SLOT_SHIFT);
}

static uint64_t slot_for(const struct symbol *key, const char *text)
{
    const struct symbol *value = symbol_intern(SYMBOL_TAG_VALUE, key, 0, text);
    uint32_t slot = value ? value->index : MAX_TAG_VALUES + key->index;
    if (!value)
        loss_note(LOSS_TAGS);
    if (!LOAD(slot_symbols[slot]))
        STORE_RELEASE(slot_symbols[slot], value ? value : key);
    return slot;
}

static void own_tags_set(struct own_tags *own, uint32_t key, uint64_t slot)
{
    own->slots[key] = (uint8_t)slot;
    FENCE_SIGNAL();
    own->keys |= (uint8_t)(1U << key);
}

/* A key that requests keep changing, such as a tenant, is no situation of the process. */
static bool changes_often(struct changes *of_key)
{
    uint64_t now = clock_ticks(), count = LOAD(of_key->count) + 1;
    if (count == 1 || now - LOAD(of_key->since) > PER_REQUEST_MS * clock_facts.ticks_per_ms) {
        STORE(of_key->since, now);
        count = 1;
    }
    STORE(of_key->count, count);
    return count >= PER_REQUEST_CHANGES;
}

void tag_change(const char *key, const char *value, bool in_request)
{
    const struct symbol *symbol = symbol_intern(SYMBOL_TAG_KEY, NULL, 0, key);
    if (!symbol) {
        loss_note(LOSS_TAGS);
        return;
    }
    uint64_t *state = &states[symbol->index], before = LOAD_ACQUIRE(*state);
    uint64_t slot = value ? slot_for(symbol, value) : 0;
    bool in_force = before & STATE_IN_FORCE, was_per_request = before & STATE_PER_REQUEST;
    bool same = value ? in_force && slot_in(before) == slot : !in_force;
    bool per_request = was_per_request;
    if (value)
        per_request =
            in_request && (was_per_request || (!same && changes_often(&changes[symbol->index])));
    if (value && !per_request)
        own_tags_set(&tags_of_frame, symbol->index, slot);
    if (value)
        own_tags_set(&tags_of_request, symbol->index, slot);
    if (same && per_request == was_per_request)
        return;
    uint64_t version = LOAD(tag_version) + 2;
    uint64_t flags = STATE_IN_FORCE | (per_request ? STATE_PER_REQUEST : 0);
    STORE_RELEASE(*state, value ? version << STATE_VERSION_SHIFT | slot << STATE_SLOT_SHIFT | flags
                                : before & ~(uint64_t)STATE_IN_FORCE);
    ATOMIC_ADD(tag_version, 2);
}

/* `*fleeting` says whether the set has a tag that the next frame may lack without any change. */
static struct tag_set take_since(struct own_tags *own, uint64_t version, bool *fleeting)
{
    struct tag_set set = {0};
    *fleeting = own->keys;
    for (size_t key = 0; key < COUNT_OF(states); key++) {
        uint64_t state = LOAD_ACQUIRE(states[key]);
        bool passing = !(state & STATE_IN_FORCE) && state >> STATE_VERSION_SHIFT > version;
        if (own->keys >> key & 1)
            set.slots[set.count++] = own->slots[key];
        else if (!(state & STATE_PER_REQUEST) && (state & STATE_IN_FORCE || passing))
            set.slots[set.count++] = slot_in(state);
        *fleeting |= passing;
    }
    own->keys = 0;
    return set;
}

struct tag_set tag_set_take(struct own_tags *own)
{
    bool fleeting;
    return LOAD(tag_version) ? take_since(own, UINT64_MAX, &fleeting) : (struct tag_set){0};
}

void tag_set_update(struct tag_set *set, uint64_t *version)
{
    uint64_t now = LOAD_ACQUIRE(tag_version);
    bool fleeting;
    if (*version == now && !tags_of_frame.keys)
        return;
    *set = take_since(&tags_of_frame, *version, &fleeting);
    *version = now | fleeting;
}

bool tag_describe(unsigned slot, struct summary_tag *tag)
{
    const struct symbol *symbol = LOAD_ACQUIRE(slot_symbols[slot]);
    if (!symbol)
        return false;
    const struct symbol *key = symbol->parent ? symbol->parent : symbol;
    uint64_t state = LOAD(states[key->index]);
    *tag = (struct summary_tag){key->text, symbol->parent ? symbol->text : OTHER_NAME,
                                state & STATE_IN_FORCE && slot_in(state) == slot};
    return true;
}

bool tag_is_per_request(unsigned slot)
{
    const struct symbol *symbol = LOAD_ACQUIRE(slot_symbols[slot]);
    return symbol &&
           LOAD(states[(symbol->parent ? symbol->parent : symbol)->index]) & STATE_PER_REQUEST;
}
