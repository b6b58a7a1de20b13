/* A hash table that never moves: when a fiber's bucket is full, it goes to a larger table behind.
 */
#include "libprof/measure/fiber_table.h"

#include "libprof/base/atomic.h"
#include "libprof/base/memory.h"
#include "protocol/containers/map.h"

enum {
    TABLES = 4,
    FIRST_BUCKETS = 64,
    GROWTH_BITS = 4,
    BUCKET = CACHE_LINE / sizeof(uint64_t),
    ADDRESS_BITS = 48,
    TAG_SHIFT = 12,
};

/* A slot has a fiber's address, and above that a tag from its hash. It is filled and emptied by
 * COMPARE_SWAP, which hands the fiber over. */
static uint64_t *tables[TABLES];

uint32_t fiber_hash(const void *id)
{
    return (uint32_t)((uintptr_t)id * 0x9e3779b97f4a7c15 >> 36);
}

static size_t buckets_in(unsigned table)
{
    return (size_t)FIRST_BUCKETS << table * GROWTH_BITS;
}

static uint64_t *bucket_for(unsigned table, uint32_t hash)
{
    uint64_t *slots = LOAD_ACQUIRE(tables[table]);
    return slots ? slots + (hash & (buckets_in(table) - 1)) * BUCKET : NULL;
}

static uint64_t *add_table(unsigned table, uint32_t hash)
{
    static struct arena arena;
    uint64_t *none = NULL;
    COMPARE_SWAP(tables[table], &none,
                 arena_take(&arena, BUDGET_COUNTERS, buckets_in(table) * CACHE_LINE));
    return bucket_for(table, hash);
}

bool fiber_table_put(struct suspended_fiber *fiber, uint32_t hash)
{
    uint64_t word = (uint64_t)(hash >> TAG_SHIFT) << ADDRESS_BITS | (uintptr_t)fiber;
    for (unsigned table = 0; table < TABLES; table++) {
        uint64_t *bucket = bucket_for(table, hash);
        bucket = bucket ? bucket : add_table(table, hash);
        for (unsigned i = 0; bucket && i < BUCKET; i++)
            if (!LOAD(bucket[i]) && COMPARE_SWAP(bucket[i], &(uint64_t){0}, word))
                return true;
    }
    return false;
}

/* A fiber that another thread takes meanwhile stays mapped, so its id can always be read. */
struct suspended_fiber *fiber_table_take(const void *id, uint32_t hash)
{
    uint64_t *bucket;
    for (unsigned table = 0; table < TABLES && (bucket = bucket_for(table, hash)); table++) {
        for (unsigned i = 0; i < BUCKET; i++) {
            uint64_t word = LOAD_ACQUIRE(bucket[i]);
            if (word >> ADDRESS_BITS != hash >> TAG_SHIFT || !word)
                continue;
            struct suspended_fiber *fiber = (void *)(word & ((1ULL << ADDRESS_BITS) - 1));
            const void *found = LOAD(fiber->id);
            if ((id ? found == id : fiber_hash(found) == hash) && COMPARE_SWAP(bucket[i], &word, 0))
                return fiber;
        }
    }
    return NULL;
}
