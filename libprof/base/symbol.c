/* Every name that the library keeps: a hash table of chains that only ever grow at the front. */
#include "libprof/base/symbol.h"

#include "libprof/base/atomic.h"
#include "libprof/base/memory.h"
#include "protocol/containers/map.h"
#include "protocol/containers/utf8.h"
#include "protocol/summary.h"

static const uint32_t limits[SYMBOL_KINDS] = {
    [SYMBOL_FILE] = MAX_SITES,
    [SYMBOL_SITE] = MAX_SITES,
    [SYMBOL_PATH] = MAX_PATHS,
    [SYMBOL_GAUGE] = MAX_GAUGES,
    [SYMBOL_TAG_KEY] = SUMMARY_MAX_TAG_KEYS,
    [SYMBOL_TAG_VALUE] = MAX_TAG_VALUES,
};

static uint32_t counts[SYMBOL_KINDS];
static struct symbol *chains[1 << 14];
static struct arena arena;

static struct symbol *find(struct symbol *chain, uint64_t hash, const char *text)
{
    while (chain && (chain->hash != hash || strcmp(chain->text, text) != 0))
        chain = chain->next;
    return chain;
}

static struct symbol *make(enum symbol_kind kind, const char *text, size_t length)
{
    uint32_t index = LOAD(counts[kind]);
    do {
        if (index >= limits[kind])
            return NULL;
    } while (!COMPARE_SWAP(counts[kind], &index, index + 1));
    struct symbol *symbol = arena_take(&arena, BUDGET_NAMES, sizeof *symbol + length + 1);
    if (symbol) {
        symbol->text = memcpy(symbol + 1, text, length + 1);
        symbol->index = index;
    }
    return symbol;
}

struct symbol *symbol_intern(enum symbol_kind kind, const struct symbol *parent, uint64_t number,
                             const char *text)
{
    char clean[SUMMARY_MAX_NAME + 1];
    size_t length = utf8_copy(clean, sizeof clean, text);
    uint64_t hash = hash_bytes(hash_number((uintptr_t)parent + kind, number), clean, length);
    struct symbol **chain = &chains[hash % COUNT_OF(chains)];

    /* Two threads may make the same symbol at once. The loser's copy stays unused. */
    struct symbol *first = LOAD_ACQUIRE(*chain), *made = NULL;
    do {
        struct symbol *found = find(first, hash, clean);
        if (found)
            return found;
        made = made ? made : make(kind, clean, length);
        if (!made)
            return find(LOAD_ACQUIRE(*chain), hash, clean);
        made->parent = parent;
        made->number = number;
        made->depth = parent ? parent->depth + 1 : 1;
        made->hash = hash;
        made->next = first;
    } while (!COMPARE_SWAP(*chain, &first, made));
    return made;
}
