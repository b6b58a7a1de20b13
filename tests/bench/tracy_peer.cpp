// A scope of ours and one of Tracy's, in one process, against the same floor.
#include <tracy/Tracy.hpp>

extern "C" {
#include "tests/support/bench.h"
}
#include "tests/bench/floor.h"

BATCH_FUNCTION tracy_batch()
{
    for (int i = 0; i < BATCH; i++) {
        ZoneScopedN("Alone");
    }
}

static void measure(const char *cost, const char *memory, void (*batch)())
{
    const size_t rounds = ROUNDS / 2; // Tracy keeps every event until a capture takes it
    batch();
    double before = bench_resident_mb(0);
    bench_result(cost, floor_ratio(batch, nullptr, rounds), "x floor", BENCH_NO_GOAL, 0);
    bench_result(memory, bench_resident_mb(0) - before, "MB", BENCH_NO_GOAL, 0);
}

int main()
{
    measure("libprof: a scope", "libprof: growth over 2.5 million", scope_alone_batch);
    measure("Tracy: a scope", "Tracy: growth over 2.5 million", tracy_batch);
}
