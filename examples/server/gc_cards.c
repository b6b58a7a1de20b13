/* The card table: finds the pointers from older objects to younger ones, which are roots to a
 * young collection, without reading the whole old heap. */
#include "examples/server/gc_heap.h"

#include <prof.h>
#include <stdlib.h>

enum {
    CARDS_PER_WORD = 64,
};

static size_t card_of(const struct gc_heap *heap, const void *address)
{
    return (size_t)((const char *)address - heap->start[GC_GEN2]) / GC_CARD_BYTES;
}

static char *card_start(const struct gc_heap *heap, size_t card)
{
    return heap->start[GC_GEN2] + card * GC_CARD_BYTES;
}

static size_t words_up_to(const struct gc_heap *heap, const char *address)
{
    return card_of(heap, address) / CARDS_PER_WORD + 1;
}

bool cards_create(struct gc_heap *heap)
{
    heap->cards = calloc(words_up_to(heap, heap->end), sizeof *heap->cards);
    heap->card_objects = calloc(card_of(heap, heap->end) + 1, sizeof *heap->card_objects);
    /* Room for every slot there can be, so that a collection never fails. Only the pages that
     * get used cost memory. */
    heap->remembered = malloc(heap->options.heap_bytes);
    return heap->cards && heap->card_objects && heap->remembered;
}

void cards_destroy(struct gc_heap *heap)
{
    free(heap->cards);
    free(heap->card_objects);
    free(heap->remembered);
}

void cards_note_object(struct gc_heap *heap, struct gc_object *object)
{
    size_t card = card_of(heap, object);
    if (card_start(heap, card) < (char *)object)
        card++;
    for (size_t last = card_of(heap, (char *)object + object->bytes - 1); card <= last; card++)
        heap->card_objects[card] = object;
}

void cards_note_slot(struct gc_heap *heap, struct gc_object **slot)
{
    if (heap->options.no_card_table || !slot_points_younger(heap, slot))
        return;
    size_t card = card_of(heap, slot);
    heap->cards[card / CARDS_PER_WORD] |= 1ULL << card % CARDS_PER_WORD;
}

size_t cards_count_dirty(const struct gc_heap *heap)
{
    size_t count = 0, words = words_up_to(heap, heap->top);
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = heap->cards[word]; bits; bits &= bits - 1)
            count++;
    return count;
}

/* `from` is the start of a card. Of an object that reaches out of the range, such as a long
 * array, only the slots inside it are read. */
static void scan_range(struct gc_heap *heap, char *from, char *to)
{
    if (from >= to)
        return;
    heap->scanned_bytes += (size_t)(to - from);
    struct gc_object *object = heap->card_objects[card_of(heap, from)];
    for (; (char *)object < to; object = object_after(object)) {
        struct gc_object **slot = object->refs, **end = slot + object->ref_count;
        if ((char *)slot < from)
            slot = (struct gc_object **)from;
        for (; slot < end && (char *)slot < to; slot++)
            if (slot_points_younger(heap, slot))
                heap->remembered[heap->remembered_count++] = slot;
    }
}

static void scan_dirty_cards(struct gc_heap *heap, char *limit)
{
    PROF_SCOPE("Scan Dirty Cards");
    size_t words = words_up_to(heap, heap->top);
    for (size_t word = 0; word < words; word++) {
        for (uint64_t *bits = &heap->cards[word]; *bits; *bits &= *bits - 1) {
            char *from = card_start(heap, word * CARDS_PER_WORD + (size_t)__builtin_ctzll(*bits));
            scan_range(heap, from, limit - from < GC_CARD_BYTES ? limit : from + GC_CARD_BYTES);
        }
    }
}

static void scan_old_heap(struct gc_heap *heap, char *limit)
{
    PROF_SCOPE("Scan Old Heap");
    scan_range(heap, heap->start[GC_GEN2], limit);
}

void cards_scan(struct gc_heap *heap, char *limit)
{
    heap->remembered_count = 0;
    heap->scanned_bytes = 0;
    if (heap->options.no_card_table)
        scan_old_heap(heap, limit);
    else
        scan_dirty_cards(heap, limit);
}
