/* The collector as the program sees it: allocation, the write barrier, and when to collect what. */
#include "examples/server/gc_heap.h"

#include <prof.h>
#include <stdlib.h>
#include <string.h>

static size_t generation_bytes(const struct gc_heap *heap, enum gc_generation generation)
{
    const char *end = generation == GC_GEN0 ? heap->top : heap->start[generation - 1];
    return (size_t)(end - heap->start[generation]);
}

/* Waiting for the old heap to double keeps full collections rare, however large it is. */
static void reset_gen2_limit(struct gc_heap *heap)
{
    heap->gen2_limit_bytes = 2 * generation_bytes(heap, GC_GEN2) + 8 * heap->options.gen0_bytes;
}

struct gc_heap *gc_create(struct gc_options options)
{
    struct gc_heap *heap = malloc(sizeof *heap);
    char *block = malloc(options.heap_bytes);
    if (!heap || !block) {
        free(heap);
        free(block);
        return NULL;
    }
    *heap = (struct gc_heap){
        .options = options,
        .start = {block, block, block},
        .top = block,
        .end = block + options.heap_bytes,
    };
    reset_gen2_limit(heap);
    if (cards_create(heap))
        return heap;
    gc_destroy(heap);
    return NULL;
}

void gc_destroy(struct gc_heap *heap)
{
    cards_destroy(heap);
    free(heap->start[GC_GEN2]);
    free(heap);
}

struct gc_object **gc_roots(struct gc_heap *heap)
{
    return heap->roots;
}

static enum gc_generation generation_due(const struct gc_heap *heap)
{
    if (generation_bytes(heap, GC_GEN2) > heap->gen2_limit_bytes)
        return GC_GEN2;
    return generation_bytes(heap, GC_GEN1) > heap->options.gen0_bytes ? GC_GEN1 : GC_GEN0;
}

static bool has_room(const struct gc_heap *heap, size_t bytes)
{
    return bytes <= (size_t)(heap->end - heap->top);
}

struct gc_object *gc_alloc(struct gc_heap *heap, uint32_t ref_count, uint32_t data_bytes)
{
    const size_t word = sizeof(struct gc_object *);
    uint64_t words = ref_count + ((uint64_t)data_bytes + word - 1) / word;
    uint64_t bytes = sizeof(struct gc_object) + words * word;
    if (bytes > UINT32_MAX)
        return NULL;

    if (generation_bytes(heap, GC_GEN0) >= heap->options.gen0_bytes)
        gc_collect(heap, generation_due(heap));
    if (!has_room(heap, bytes))
        gc_collect(heap, GC_GEN2);
    if (!has_room(heap, bytes))
        return NULL;

    struct gc_object *object = memset(heap->top, 0, bytes);
    object->bytes = (uint32_t)bytes;
    object->ref_count = ref_count;
    heap->top += bytes;
    cards_note_object(heap, object);
    return object;
}

void gc_store(struct gc_heap *heap, struct gc_object *object, uint32_t index,
              struct gc_object *value)
{
    object->refs[index] = value;
    cards_note_slot(heap, &object->refs[index]);
}

/* Called before a collection, when generation 0 is full and the most cards are dirty. */
static void show_gauges(const struct gc_heap *heap)
{
    const double mb = 1 << 20;
    struct gc_stats stats = gc_stats(heap);
    PROF_GAUGE("/Heap/Gen 0 MB", (double)stats.bytes[GC_GEN0] / mb);
    PROF_GAUGE("/Heap/Gen 1 MB", (double)stats.bytes[GC_GEN1] / mb);
    PROF_GAUGE("/Heap/Gen 2 MB", (double)stats.bytes[GC_GEN2] / mb);

    size_t cards = (stats.bytes[GC_GEN1] + stats.bytes[GC_GEN2]) / GC_CARD_BYTES + 1;
    if (!heap->options.no_card_table)
        PROF_GAUGE("/Heap/Dirty Cards %", 100 * (double)stats.dirty_cards / (double)cards);
}

void gc_collect(struct gc_heap *heap, enum gc_generation oldest)
{
    PROF_SCOPE("/GC");
    show_gauges(heap);
    heap_compact(heap, oldest);
    heap->collections[oldest]++;
    if (oldest == GC_GEN2)
        reset_gen2_limit(heap);
}

void gc_tenure(struct gc_heap *heap)
{
    heap->start[GC_GEN0] = heap->start[GC_GEN1] = heap->top;
    reset_gen2_limit(heap);
}

enum gc_generation gc_generation_of(const struct gc_heap *heap, const void *address)
{
    if ((const char *)address >= heap->start[GC_GEN0])
        return GC_GEN0;
    return (const char *)address >= heap->start[GC_GEN1] ? GC_GEN1 : GC_GEN2;
}

struct gc_stats gc_stats(const struct gc_heap *heap)
{
    struct gc_stats stats = {
        .dirty_cards = cards_count_dirty(heap),
        .scanned_bytes = heap->scanned_bytes,
    };
    for (enum gc_generation generation = GC_GEN0; generation < GC_GENERATIONS; generation++) {
        stats.bytes[generation] = generation_bytes(heap, generation);
        stats.collections[generation] = heap->collections[generation];
    }
    return stats;
}
