/* One collection: marks what is reachable in the condemned generations, and slides it down.
 *
 * An object's `link` serves twice. Marking threads its work list through it, so that any value but
 * NULL means "live". Planning then replaces that with the object's next address. */
#include "examples/server/gc_heap.h"

#include <prof.h>
#include <string.h>

struct collection {
    struct gc_heap *heap;
    char *condemned;             /* from here up to the heap's top */
    struct gc_object *unvisited; /* marked, but their references are not; the last links itself */
    char *gen0_survivors;        /* where they will start */
    char *new_top;
};

static bool is_condemned(const struct collection *collection, const struct gc_object *object)
{
    return object && (const char *)object >= collection->condemned;
}

static void mark_object(struct collection *collection, struct gc_object *object)
{
    if (!is_condemned(collection, object) || object->link)
        return;
    object->link = collection->unvisited ? collection->unvisited : object;
    collection->unvisited = object;
}

static void mark(struct collection *collection)
{
    PROF_SCOPE("Mark");
    struct gc_heap *heap = collection->heap;
    for (size_t i = 0; i < GC_ROOTS; i++)
        mark_object(collection, heap->roots[i]);
    for (size_t i = 0; i < heap->remembered_count; i++)
        mark_object(collection, *heap->remembered[i]);

    while (collection->unvisited) {
        struct gc_object *object = collection->unvisited;
        collection->unvisited = object->link == object ? NULL : object->link;
        for (uint32_t i = 0; i < object->ref_count; i++)
            mark_object(collection, object->refs[i]);
    }
}

/* Gives the survivors between `from` and `to` addresses from `next` on, and returns their end. */
static char *plan_range(char *from, const char *to, char *next)
{
    struct gc_object *object = (struct gc_object *)from;
    for (; (char *)object < to; object = object_after(object)) {
        if (object->link) {
            object->link = (struct gc_object *)next;
            next += object->bytes;
        }
    }
    return next;
}

static void plan(struct collection *collection)
{
    PROF_SCOPE("Plan");
    char *gen0 = collection->heap->start[GC_GEN0];
    collection->gen0_survivors = plan_range(collection->condemned, gen0, collection->condemned);
    collection->new_top = plan_range(gen0, collection->heap->top, collection->gen0_survivors);
}

static void relocate_slot(const struct collection *collection, struct gc_object **slot)
{
    if (is_condemned(collection, *slot))
        *slot = (*slot)->link;
}

static void relocate(const struct collection *collection)
{
    PROF_SCOPE("Relocate");
    struct gc_heap *heap = collection->heap;
    for (size_t i = 0; i < GC_ROOTS; i++)
        relocate_slot(collection, &heap->roots[i]);
    for (size_t i = 0; i < heap->remembered_count; i++)
        relocate_slot(collection, heap->remembered[i]);

    struct gc_object *object = (struct gc_object *)collection->condemned;
    for (; (char *)object < heap->top; object = object_after(object))
        for (uint32_t i = 0; object->link && i < object->ref_count; i++)
            relocate_slot(collection, &object->refs[i]);
}

static void move_object(struct gc_heap *heap, struct gc_object *object)
{
    struct gc_object *moved = memmove(object->link, object, object->bytes);
    moved->link = NULL;
    cards_note_object(heap, moved);
    for (uint32_t i = 0; i < moved->ref_count; i++)
        cards_note_slot(heap, &moved->refs[i]);
}

/* The scan left every card clean. With the new boundaries in place, those that still hold a
 * pointer to a younger generation are set again. */
static void compact(const struct collection *collection, enum gc_generation oldest)
{
    PROF_SCOPE("Compact");
    struct gc_heap *heap = collection->heap;
    char *old_top = heap->top;
    if (oldest >= GC_GEN1)
        heap->start[GC_GEN1] = collection->gen0_survivors;
    heap->start[GC_GEN0] = heap->top = collection->new_top;

    for (size_t i = 0; i < heap->remembered_count; i++)
        cards_note_slot(heap, heap->remembered[i]);

    struct gc_object *object = (struct gc_object *)collection->condemned;
    while ((char *)object < old_top) {
        struct gc_object *next = object_after(object); /* the move may overwrite the header */
        if (object->link)
            move_object(heap, object);
        object = next;
    }
}

void heap_compact(struct gc_heap *heap, enum gc_generation oldest)
{
    struct collection collection = {.heap = heap, .condemned = heap->start[oldest]};
    cards_scan(heap, collection.condemned);
    mark(&collection);
    plan(&collection);
    relocate(&collection);
    compact(&collection, oldest);
}
