/* The example's garbage collector, against an oracle that keeps the same graph in plain arrays. */
#include "examples/server/gc.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum {
    SEEDS = 12,
    STEPS = 6000,
    KB = 1024,
};

/* Node 0 stands for NULL. Each real object carries its node's number in its first data word. */
struct node {
    uint32_t ref_count;
    uint32_t data_bytes;
    uint32_t *refs;
    struct gc_object *found_at; /* by the latest walk; NULL if that did not reach it */
    enum gc_generation generation;
};

struct trial {
    struct gc_heap *heap;
    uint64_t random;
    uint32_t roots[GC_ROOTS];
    uint32_t node_count;
    struct node nodes[STEPS + 1];
    uint32_t live[STEPS + 1];
    uint32_t live_count;
    size_t live_bytes;
};

static uint32_t roll(struct trial *trial, uint32_t bound)
{
    return (uint32_t)random_below(&trial->random, bound);
}

static uint32_t data_word(uint32_t id, size_t index)
{
    return id + (uint32_t)index * 0x01000193;
}

static void walk_edge(struct trial *trial, uint32_t id, struct gc_object *object)
{
    struct node *node = &trial->nodes[id];
    if (id == 0 || node->found_at) {
        assert_ptr_equal(object, node->found_at);
        return;
    }
    assert_non_null(object);
    node->found_at = object;
    trial->live[trial->live_count++] = id;
}

/* Walks the oracle's graph and the heap side by side: they must have the same shape and data. */
static void walk(struct trial *trial)
{
    while (trial->live_count)
        trial->nodes[trial->live[--trial->live_count]].found_at = NULL;
    trial->live_bytes = 0;
    for (size_t i = 0; i < GC_ROOTS; i++)
        walk_edge(trial, trial->roots[i], gc_roots(trial->heap)[i]);

    for (uint32_t next = 0; next < trial->live_count; next++) {
        uint32_t id = trial->live[next];
        const struct node *node = &trial->nodes[id];
        struct gc_object *object = node->found_at;
        assert_int_equal(object->ref_count, node->ref_count);
        assert_null(object->link);
        const uint32_t *data = gc_data(object);
        for (size_t i = 0; i < node->data_bytes / sizeof *data; i++)
            if (data[i] != data_word(id, i))
                fail_msg("word %zu of object %u has changed", i, id);
        for (uint32_t i = 0; i < node->ref_count; i++)
            walk_edge(trial, node->refs[i], object->refs[i]);
        trial->live_bytes += object->bytes;
    }
}

static size_t heap_bytes(const struct gc_heap *heap)
{
    struct gc_stats stats = gc_stats(heap);
    return stats.bytes[GC_GEN0] + stats.bytes[GC_GEN1] + stats.bytes[GC_GEN2];
}

static void check_collection(struct trial *trial, enum gc_generation oldest)
{
    walk(trial);
    for (uint32_t i = 0; i < trial->live_count; i++) {
        struct node *node = &trial->nodes[trial->live[i]];
        if (node->generation <= oldest && node->generation < GC_GEN2)
            node->generation++;
        assert_int_equal(gc_generation_of(trial->heap, node->found_at), node->generation);
    }
}

/* Allocates for the oracle too, and checks the collection that this may have caused. */
static uint32_t add_node(struct trial *trial)
{
    /* A few objects span several cards, with references or with data. */
    uint32_t ref_count = roll(trial, 60) ? roll(trial, 12) : roll(trial, 1500);
    uint32_t data_bytes = 4 + 4 * (roll(trial, 60) ? roll(trial, 12) : roll(trial, 2500));
    struct gc_stats before = gc_stats(trial->heap);
    struct gc_object *object = gc_alloc(trial->heap, ref_count, data_bytes);
    assert_non_null(object);
    struct gc_stats after = gc_stats(trial->heap);
    for (enum gc_generation oldest = GC_GEN0; oldest < GC_GENERATIONS; oldest++)
        if (after.collections[oldest] != before.collections[oldest])
            check_collection(trial, oldest);

    uint32_t id = ++trial->node_count;
    trial->nodes[id] = (struct node){
        .ref_count = ref_count,
        .data_bytes = data_bytes,
        .refs = calloc(ref_count + 1, sizeof(uint32_t)),
        .found_at = object,
    };
    uint32_t *data = gc_data(object);
    for (size_t i = 0; i < data_bytes / sizeof *data; i++)
        data[i] = data_word(id, i);
    trial->live[trial->live_count++] = id;
    return id;
}

/* Any node that was live at the last collection, or is newer: its address still holds. */
static uint32_t pick_node(struct trial *trial)
{
    return trial->live_count ? trial->live[roll(trial, trial->live_count)] : 0;
}

static void store_somewhere(struct trial *trial, uint32_t id)
{
    struct node *holder = &trial->nodes[pick_node(trial)];
    struct gc_object *value = trial->nodes[id].found_at;
    if (holder->ref_count > 0) {
        uint32_t index = roll(trial, holder->ref_count);
        holder->refs[index] = id;
        gc_store(trial->heap, holder->found_at, index, value);
    } else if (trial->live_count < 20 || roll(trial, 50) == 0) {
        uint32_t index = roll(trial, GC_ROOTS);
        trial->roots[index] = id;
        gc_roots(trial->heap)[index] = value;
    }
}

static void collect(struct trial *trial, enum gc_generation oldest)
{
    gc_collect(trial->heap, oldest);
    check_collection(trial, oldest);
    if (oldest == GC_GEN2)
        assert_int_equal(heap_bytes(trial->heap), trial->live_bytes);
}

static void take_step(struct trial *trial)
{
    uint32_t choice = roll(trial, 1000);
    if (choice < 700) {
        store_somewhere(trial, add_node(trial));
    } else if (choice < 930) {
        store_somewhere(trial, pick_node(trial));
    } else if (choice < 990) {
        store_somewhere(trial, 0);
    } else if (choice < 999) {
        collect(trial, roll(trial, GC_GENERATIONS));
    } else {
        gc_tenure(trial->heap);
        for (uint32_t i = 0; i < trial->live_count; i++)
            trial->nodes[trial->live[i]].generation = GC_GEN2;
    }
}

static void run_trials(bool no_card_table)
{
    size_t live_bytes = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct trial *trial = calloc(1, sizeof *trial);
        trial->random = seed;
        trial->heap = gc_create((struct gc_options){4096 * KB, seed * 2 * KB, no_card_table});
        for (int step = 0; step < STEPS; step++)
            take_step(trial);
        collect(trial, GC_GEN2);
        live_bytes += trial->live_bytes;

        for (uint32_t id = 1; id <= trial->node_count; id++)
            free(trial->nodes[id].refs);
        gc_destroy(trial->heap);
        free(trial);
    }
    /* Graphs that withered to a few objects would prove little. */
    assert_in_range(live_bytes / SEEDS, 20 * GC_CARD_BYTES, SIZE_MAX);
}

static void random_heaps_match_the_oracle_with_cards(void **state)
{
    (void)state;
    run_trials(false);
}

static void random_heaps_match_the_oracle_without_cards(void **state)
{
    (void)state;
    run_trials(true);
}

/* Root 0 is an old array of exactly ten cards. */
static struct gc_heap *heap_with_old_array(bool no_card_table)
{
    struct gc_heap *heap = gc_create((struct gc_options){1024 * KB, 64 * KB, no_card_table});
    uint32_t slots = (10 * GC_CARD_BYTES - sizeof(struct gc_object)) / sizeof(void *);
    gc_roots(heap)[0] = gc_alloc(heap, slots, 0);
    gc_tenure(heap);
    return heap;
}

static void store_new_object(struct gc_heap *heap, uint32_t index)
{
    struct gc_object *young = gc_alloc(heap, 1, 0);
    gc_store(heap, gc_roots(heap)[0], index, young);
}

static void only_pointers_to_younger_objects_dirty_a_card(void **state)
{
    (void)state;
    struct gc_heap *heap = heap_with_old_array(false);
    struct gc_object *old = gc_roots(heap)[0], *young = gc_alloc(heap, 2, 0);
    gc_store(heap, old, 0, old);
    gc_store(heap, old, 1, NULL);
    gc_store(heap, young, 0, old);
    gc_store(heap, young, 1, young);
    assert_int_equal(gc_stats(heap).dirty_cards, 0);

    gc_store(heap, old, 2, young);
    gc_store(heap, old, 3, young);
    assert_int_equal(gc_stats(heap).dirty_cards, 1);
    gc_destroy(heap);
}

static void young_collections_scan_dirty_cards_and_clear_the_spent(void **state)
{
    (void)state;
    struct gc_heap *heap = heap_with_old_array(false);
    store_new_object(heap, 0);
    store_new_object(heap, 2000);
    store_new_object(heap, 4000);
    gc_store(heap, gc_roots(heap)[0], 2000, NULL);

    gc_collect(heap, GC_GEN0);
    assert_int_equal(gc_stats(heap).scanned_bytes, 3 * GC_CARD_BYTES);
    assert_int_equal(gc_stats(heap).dirty_cards, 2);

    gc_collect(heap, GC_GEN1);
    assert_int_equal(gc_stats(heap).scanned_bytes, 2 * GC_CARD_BYTES);
    assert_int_equal(gc_stats(heap).dirty_cards, 0);
    gc_destroy(heap);
}

static void without_cards_the_whole_old_heap_is_scanned(void **state)
{
    (void)state;
    struct gc_heap *heap = heap_with_old_array(true);
    store_new_object(heap, 0);
    gc_collect(heap, GC_GEN0);
    assert_int_equal(gc_stats(heap).scanned_bytes, 10 * GC_CARD_BYTES);
    gc_destroy(heap);
}

static void most_collections_are_young_and_full_ones_rare(void **state)
{
    (void)state;
    struct gc_heap *heap = heap_with_old_array(false);
    for (uint32_t i = 0; i < 1000000; i++) {
        if (i % 10 == 0)
            store_new_object(heap, i / 10 % 5000);
        else
            gc_alloc(heap, 1, 0);
    }
    struct gc_stats stats = gc_stats(heap);
    assert_true(stats.collections[GC_GEN0] > 5 * stats.collections[GC_GEN1]);
    assert_true(stats.collections[GC_GEN1] > 5 * stats.collections[GC_GEN2]);
    assert_true(stats.collections[GC_GEN2] > 0);
    gc_destroy(heap);
}

static void a_full_heap_refuses_and_loses_nothing(void **state)
{
    (void)state;
    struct gc_heap *heap = gc_create((struct gc_options){.heap_bytes = 64 * KB, .gen0_bytes = KB});
    struct gc_object **list = gc_roots(heap), *link;
    size_t length = 0;
    for (; (link = gc_alloc(heap, 1, 40)); length++) {
        gc_store(heap, link, 0, *list);
        *list = link;
    }
    assert_int_equal(length, 64 * KB / (*list)->bytes);
    for (link = *list; link; link = link->refs[0])
        length--;
    assert_int_equal(length, 0);

    *list = NULL;
    assert_null(gc_alloc(heap, UINT32_MAX, UINT32_MAX));
    assert_non_null(gc_alloc(heap, 0, 60 * KB));
    gc_destroy(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_heaps_match_the_oracle_with_cards),
        cmocka_unit_test(random_heaps_match_the_oracle_without_cards),
        cmocka_unit_test(only_pointers_to_younger_objects_dirty_a_card),
        cmocka_unit_test(young_collections_scan_dirty_cards_and_clear_the_spent),
        cmocka_unit_test(without_cards_the_whole_old_heap_is_scanned),
        cmocka_unit_test(most_collections_are_young_and_full_ones_rare),
        cmocka_unit_test(a_full_heap_refuses_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
