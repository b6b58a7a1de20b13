/* A generational, compacting garbage collector for one thread.
 *
 * Objects move. After gc_alloc or gc_collect, only pointers in roots and in objects are valid. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gc_generation {
    GC_GEN0, /* allocated since the last collection */
    GC_GEN1, /* survived one */
    GC_GEN2, /* the old heap */
    GC_GENERATIONS,
};

enum {
    GC_CARD_BYTES = 4096,
    GC_ROOTS = 16,
};

/* A header, then the references, then plain data. Read `refs` freely; write it with gc_store. */
struct gc_object {
    uint32_t bytes; /* of all three */
    uint32_t ref_count;
    struct gc_object *link; /* the collector's own; NULL between collections */
    struct gc_object *refs[];
};

struct gc_options {
    size_t heap_bytes;
    size_t gen0_bytes;  /* how much is allocated between two collections */
    bool no_card_table; /* scan the whole old heap at every young collection */
};

struct gc_stats {
    size_t bytes[GC_GENERATIONS];
    uint64_t collections[GC_GENERATIONS]; /* by the oldest generation that they took */
    size_t dirty_cards;
    size_t scanned_bytes; /* of the older generations, by the last collection */
};

struct gc_heap;

/* NULL if the memory is not to be had. */
struct gc_heap *gc_create(struct gc_options options);
void gc_destroy(struct gc_heap *heap);

/* GC_ROOTS pointers for the program to set as it likes. What they do not reach is garbage. */
struct gc_object **gc_roots(struct gc_heap *heap);

/* A zeroed object. It may collect first. NULL means that even a full collection left no room;
 * the heap stays usable. */
struct gc_object *gc_alloc(struct gc_heap *heap, uint32_t ref_count, uint32_t data_bytes);

/* object->refs[index] = value, through the write barrier. */
void gc_store(struct gc_heap *heap, struct gc_object *object, uint32_t index,
              struct gc_object *value);

/* Collects `oldest` and every younger generation. Each survivor moves up by one. */
void gc_collect(struct gc_heap *heap, enum gc_generation oldest);

/* Declares everything allocated so far old, at no cost: for loading data that will last. */
void gc_tenure(struct gc_heap *heap);

enum gc_generation gc_generation_of(const struct gc_heap *heap, const void *address);
struct gc_stats gc_stats(const struct gc_heap *heap);

static inline void *gc_data(struct gc_object *object)
{
    return object->refs + object->ref_count;
}
