/* Every name that the library keeps: a hash table of chains that only ever grow at the front.
 *
 * Symbols are added one at a time, by swapping `newest`. The rest of an addition, linking and
 * counting, is done by whoever comes next, if the thread that swapped has not got to it. So no
 * thread waits, and threads that race to add one name use up one index. */
#include "libprof/base/symbol.h"

#include "libprof/base/atomic.h"
#include "libprof/base/guard.h"
#include "libprof/base/memory.h"
#include "libprof/base/name.h"
#include "protocol/containers/map.h"
#include "protocol/summary.h"

static const uint32_t limits[SYMBOL_KINDS] = {
    [SYMBOL_FILE] = MAX_SITES,
    [SYMBOL_SITE] = MAX_SITES,
    [SYMBOL_PATH] = MAX_PATHS,
    [SYMBOL_GAUGE] = MAX_GAUGES,
    [SYMBOL_TAG_KEY] = SUMMARY_MAX_TAG_KEYS,
    [SYMBOL_TAG_VALUE] = MAX_TAG_VALUES,
    [SYMBOL_FUNCTION] = MAX_FUNCTIONS,
};

/* Every write to these three is a COMPARE_SWAP, and pairs with the acquires below. */
static struct symbol *newest;
static struct symbol *chains[1 << 14];
static uint32_t counts[SYMBOL_KINDS];

static struct arena arena;

static struct symbol **chain_for(uint64_t hash)
{
    return &chains[hash % COUNT_OF(chains)];
}

static struct symbol *find(struct symbol *chain, uint64_t hash, const char *text)
{
    while (chain && (chain->hash != hash || (chain->verbatim && strcmp(chain->text, text) != 0)))
        chain = chain->next;
    return chain;
}

/* Changes nothing if it has been done. */
static void link_and_count(struct symbol *symbol)
{
    struct symbol *next = symbol->next;
    uint32_t index = symbol->index;
    if (LOAD_ACQUIRE(counts[symbol->kind]) != index)
        return;
    COMPARE_SWAP(*chain_for(symbol->hash), &next, symbol);
    COMPARE_SWAP(counts[symbol->kind], &index, index + 1);
}

static struct symbol *make(const struct symbol *wanted)
{
    GUARDED;
    char text[MAX_SITE_NAME + 1];
    bool verbatim = wanted->kind == SYMBOL_SITE
                        ? name_cut(text, sizeof text, wanted->text)
                        : name_clean(text, SUMMARY_MAX_NAME + 1, wanted->text);
    size_t size = strlen(text) + 1;
    struct symbol *symbol = arena_take(&arena, BUDGET_NAMES, sizeof *symbol + size);
    if (symbol) {
        *symbol = *wanted;
        symbol->text = memcpy(symbol + 1, text, size);
        symbol->verbatim = verbatim;
        symbol->depth = (uint16_t)(wanted->parent ? wanted->parent->depth + 1 : 1);
    }
    return symbol;
}

static __attribute__((noinline)) struct symbol *add(const struct symbol *wanted)
{
    for (struct symbol *made = NULL;;) {
        struct symbol *before = LOAD_ACQUIRE(newest);
        if (before)
            link_and_count(before);
        /* The count first: the symbol that reaches the limit is linked before it is counted. */
        uint32_t index = LOAD_ACQUIRE(counts[wanted->kind]);
        struct symbol *first = LOAD_ACQUIRE(*chain_for(wanted->hash));
        struct symbol *found = find(first, wanted->hash, wanted->text);
        if (found || index >= limits[wanted->kind])
            return found;
        made = made ? made : make(wanted);
        if (!made)
            return NULL;
        made->index = index;
        made->next = first;
        if (COMPARE_SWAP(newest, &before, made)) {
            link_and_count(made);
            return made;
        }
    }
}

static uint64_t hash_of(enum symbol_kind kind, const struct symbol *parent, uint32_t number,
                        const char *text)
{
    return hash_text(parent ? hash_number((uintptr_t)parent + kind, number) : kind + (number << 8),
                     text);
}

struct symbol *symbol_find(enum symbol_kind kind, const struct symbol *parent, uint32_t number,
                           const char *text)
{
    uint64_t hash = hash_of(kind, parent, number, text);
    return find(LOAD_ACQUIRE(*chain_for(hash)), hash, text);
}

struct symbol *symbol_intern(enum symbol_kind kind, const struct symbol *parent, uint32_t number,
                             const char *text)
{
    uint64_t hash = hash_of(kind, parent, number, text);
    struct symbol *found = find(LOAD_ACQUIRE(*chain_for(hash)), hash, text);
    if (found)
        return found;
    return add(&(struct symbol){
        .hash = hash, .text = text, .parent = parent, .number = number, .kind = (uint8_t)kind});
}
