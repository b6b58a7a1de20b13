/* What the card table buys the example's collector: the CPU time of one young collection. */
#include "examples/server/gc.h"
#include "tests/support/bench.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
#define OLD_BYTES (256 * MB)
#define GEN0_BYTES (2 * MB)

enum {
    ROUNDS = 15,
    OBJECT_BYTES = 64,
    OBJECT_REFS = 3,
    WRITES = OLD_BYTES / GC_CARD_BYTES / 100,
};

struct subject {
    struct gc_heap *heap;
    struct gc_object *targets[WRITES]; /* evenly spread; old objects stay where they are */
    double collection_ms[ROUNDS];
};

static struct gc_object *object_new(struct gc_heap *heap)
{
    uint32_t data_bytes = OBJECT_BYTES - sizeof(struct gc_object) - OBJECT_REFS * sizeof(void *);
    struct gc_object *object = gc_alloc(heap, OBJECT_REFS, data_bytes);
    if (!object)
        errx(2, "the heap is full");
    return object;
}

/* The old heap is one live list. */
static void subject_build(struct subject *subject, size_t old_bytes, bool no_card_table)
{
    struct gc_heap *heap =
        gc_create((struct gc_options){old_bytes + 8 * MB, GEN0_BYTES, no_card_table});
    if (!heap)
        errx(2, "no memory for a heap of %zu MB", old_bytes / MB);
    size_t count = old_bytes / OBJECT_BYTES, stride = count / WRITES;
    for (size_t i = 0; i < count; i++) {
        struct gc_object *object = object_new(heap);
        gc_store(heap, object, 0, gc_roots(heap)[0]);
        gc_roots(heap)[0] = object;
        gc_tenure(heap);
        if (i % stride == 0 && i / stride < WRITES)
            subject->targets[i / stride] = object;
    }
    subject->heap = heap;
}

/* Fills generation 0, hangs some of it on old objects, and times the collection. */
static void subject_measure(struct subject *subject, int round)
{
    struct gc_heap *heap = subject->heap;
    for (size_t i = 0; i < GEN0_BYTES / OBJECT_BYTES; i++) {
        struct gc_object *object = object_new(heap);
        if (i < WRITES)
            gc_store(heap, subject->targets[i], 1, object);
    }
    double start = bench_seconds(CLOCK_THREAD_CPUTIME_ID);
    gc_collect(heap, GC_GEN0);
    subject->collection_ms[round] = (bench_seconds(CLOCK_THREAD_CPUTIME_ID) - start) * 1e3;
}

/* Measures a new subject in turns with the reference, and returns how many times slower it is. */
static double compare(struct subject *reference, const char *name, size_t old_bytes,
                      bool no_card_table)
{
    struct subject other;
    subject_build(&other, old_bytes, no_card_table);
    for (int round = 0; round < ROUNDS; round++) {
        subject_measure(reference, round);
        subject_measure(&other, round);
    }
    gc_destroy(other.heap);

    double reference_ms = bench_median(reference->collection_ms, ROUNDS);
    double other_ms = bench_median(other.collection_ms, ROUNDS);
    bench_result("256 MB old heap, with cards", reference_ms, "ms", BENCH_NO_GOAL, 0);
    bench_result(name, other_ms, "ms", BENCH_NO_GOAL, 0);
    return other_ms / reference_ms;
}

int main(void)
{
    bench_heading("The example's garbage collector: one collection of a 2 MB generation 0");
    struct subject reference;
    subject_build(&reference, OLD_BYTES, false);

    double gain = compare(&reference, "256 MB old heap, without cards", OLD_BYTES, true);
    double dirty = (double)gc_stats(reference.heap).dirty_cards * GC_CARD_BYTES / OLD_BYTES;
    bench_result("dirty cards", 100 * dirty, "%", BENCH_NO_GOAL, 0);
    bench_result("shorter with cards", gain, "x", BENCH_AT_LEAST, 10);

    if ((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) < 20 * OLD_BYTES) {
        puts("  not measured: the tenfold old heap needs a machine with 5 GB");
    } else {
        double growth = compare(&reference, "2,560 MB old heap, with cards", 10 * OLD_BYTES, false);
        bench_result("longer on a tenfold old heap, same writes", growth, "x", BENCH_AT_MOST, 2);
    }
    gc_destroy(reference.heap);
    return 0;
}
