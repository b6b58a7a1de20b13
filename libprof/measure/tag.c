/* Tags: the process's situation. */
#include "libprof/measure/tag.h"

#include "libprof/base/loss.h"

#define OTHER_VALUES "(other)"

/* A key's state is one word, so that it changes at once: the version at which it was last given a
 * value, that value's slot, and whether it is still in force. 0 before its first value. */
enum {
    STATE_IN_FORCE = 1,
    STATE_SLOT_SHIFT = 1,
    STATE_VERSION_SHIFT = 9,
};

/* Versions are even. An odd one stands between two, and so never equals the current one. */
uint64_t tag_version;

static uint64_t states[SUMMARY_MAX_TAG_KEYS];
static const struct symbol *slot_symbols[TAG_SLOTS]; /* a value; in the last slots, a key */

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

void tag_change(const char *key, const char *value)
{
    const struct symbol *symbol = symbol_intern(SYMBOL_TAG_KEY, NULL, 0, key);
    if (!symbol) {
        loss_note(LOSS_TAGS);
        return;
    }
    uint64_t *state = &states[symbol->index], before = LOAD_ACQUIRE(*state);
    uint64_t slot = value ? slot_for(symbol, value) : 0;
    bool in_force = before & STATE_IN_FORCE;
    if (value ? in_force && slot_in(before) == slot : !in_force)
        return;
    uint64_t version = LOAD(tag_version) + 2;
    STORE_RELEASE(*state,
                  value ? version << STATE_VERSION_SHIFT | slot << STATE_SLOT_SHIFT | STATE_IN_FORCE
                        : before & ~(uint64_t)STATE_IN_FORCE);
    ATOMIC_ADD(tag_version, 2);
}

struct tag_set tag_set_since(uint64_t *version)
{
    struct tag_set set = {0};
    uint64_t since = *version;
    *version = LOAD_ACQUIRE(tag_version);
    for (size_t key = 0; key < COUNT_OF(states); key++) {
        uint64_t state = LOAD_ACQUIRE(states[key]);
        bool passing = !(state & STATE_IN_FORCE) && state >> STATE_VERSION_SHIFT > since;
        if (state & STATE_IN_FORCE || passing)
            set.slots[set.count++] = slot_in(state);
        *version |= passing;
    }
    return set;
}

bool tag_describe(unsigned slot, struct summary_tag *tag)
{
    const struct symbol *symbol = LOAD_ACQUIRE(slot_symbols[slot]);
    if (!symbol)
        return false;
    const struct symbol *key = symbol->parent ? symbol->parent : symbol;
    uint64_t state = LOAD(states[key->index]);
    *tag = (struct summary_tag){key->text, symbol->parent ? symbol->text : OTHER_VALUES,
                                state & STATE_IN_FORCE && slot_in(state) == slot};
    return true;
}
