/* The inside of the collector. The heap is one block, in order of age:
 *
 *     | generation 2              | generation 1 | generation 0 | free        |
 *     start[2]                    start[1]       start[0]       top         end
 *                                 '---- ephemeral segment ------'
 *
 * Compaction keeps that order, so an address tells an object's age, and promotion only moves
 * a boundary. */
#pragma once

#include "examples/server/gc.h"

struct gc_heap {
    struct gc_options options;
    char *start[GC_GENERATIONS];
    char *top;
    char *end;
    struct gc_object *roots[GC_ROOTS];

    /* One bit for each card. It is set if the card may hold a pointer to a younger generation. */
    uint64_t *cards;
    /* For each card below `top`, the object that holds its first byte: where a scan begins. */
    struct gc_object **card_objects;
    /* During a collection, the slots of the spared generations that point to a younger one. */
    struct gc_object ***remembered;
    size_t remembered_count;

    size_t gen2_limit_bytes; /* past this, the next collection is a full one */
    size_t scanned_bytes;
    uint64_t collections[GC_GENERATIONS];
};

static inline struct gc_object *object_after(struct gc_object *object)
{
    return (struct gc_object *)((char *)object + object->bytes);
}

/* The write barrier's whole test: does a generation boundary lie between slot and value? */
static inline bool slot_points_younger(const struct gc_heap *heap, struct gc_object **slot)
{
    uintptr_t from = (uintptr_t)slot, to = (uintptr_t)*slot;
    uintptr_t gen1 = (uintptr_t)heap->start[GC_GEN1], gen0 = (uintptr_t)heap->start[GC_GEN0];
    return to >= gen1 && (from < gen1 || (from < gen0 && to >= gen0));
}

/* gc_cards.c */
bool cards_create(struct gc_heap *heap);
void cards_destroy(struct gc_heap *heap);
void cards_note_object(struct gc_heap *heap, struct gc_object *object);
void cards_note_slot(struct gc_heap *heap, struct gc_object **slot);
size_t cards_count_dirty(const struct gc_heap *heap);

/* Fills `remembered` from the heap below `limit`, and leaves every card clean. */
void cards_scan(struct gc_heap *heap, char *limit);

/* gc_compact.c */
void heap_compact(struct gc_heap *heap, enum gc_generation oldest);
