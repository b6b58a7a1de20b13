/* The gate on a server of several processes: another split of the traffic passes, slower code not.
 */
#include "tests/support/noise.h"
#include "tests/unit/comparison_rig.h"

#include <stdio.h>

enum {
    SHARDS = 4,
    TRIALS = 150,
};

static struct shard {
    uint64_t gets; /* in a window; the first shard without any ends the list */
    double ms;     /* of each of a request's three scopes */
    uint64_t sorts;
    double disk_ms, lock_ms;
} shards[2][SHARDS + 1];

static struct noise noise;

static void serve(struct fake_program *server, const struct shard *shard, const char *kind,
                  uint64_t count, double ms)
{
    const char *const names[] = {"Find", "Copy", "Pack", "Disk", "Lock"};
    double each_ms[] = {ms, ms, ms, shard->disk_ms, shard->lock_ms}, total_ms = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char chain[64];
        snprintf(chain, sizeof chain, "/%s!>/%s", kind, names[i]);
        if (each_ms[i] > 0)
            leaf(server, "main", chain, count, each_ms[i]);
        total_ms += each_ms[i];
    }
    char path[64];
    snprintf(path, sizeof path, "/%s!", kind);
    fake_calls(server, "main", path, count, total_ms, 0);
    fake_requests(server, count, total_ms, total_ms);
}

static void play_shard(struct fake_program *server, bool after, int window)
{
    (void)window;
    const struct shard *shard = &shards[after][replica];
    serve(server, shard, "Get", shard->gets, shard->ms * noise_next(&noise));
    if (shard->sorts)
        serve(server, shard, "Sort", shard->sorts, 10 * shard->ms * noise_next(&noise));
}

static bool played_shards_fail(void)
{
    uint32_t counts[2] = {0};
    for (int side = 0; side < 2; side++)
        while (shards[side][counts[side]].gets)
            counts[side]++;
    noise = (struct noise){noise.seed + 1, 0.03, .state = NAN};
    compare_replicas(play_shard, counts, WINDOWS);
    return fails();
}

#define SIDE(...) ((struct shard[SHARDS + 1]){__VA_ARGS__})

static bool shards_fail(const struct shard *before, const struct shard *after)
{
    memcpy(shards[0], before, sizeof shards[0]);
    memcpy(shards[1], after, sizeof shards[1]);
    return played_shards_fail();
}

#define SHARD(count, each_ms, ...)                    \
    {                                                 \
        .gets = (count), .ms = (each_ms), __VA_ARGS__ \
    }

static void more_traffic_for_a_heavy_shard_is_load(void **state)
{
    (void)state;
    const struct shard *light = SIDE(SHARD(900, 0.01), SHARD(100, 0.1));
    const struct shard *heavy = SIDE(SHARD(900, 0.1), SHARD(100, 0.01));
    assert_false(shards_fail(light, heavy));
    assert_string_equal(verdict("/Get"), "load");
    assert_string_equal(verdict("(request)"), "load");
    assert_false(shards_fail(heavy, light));
    assert_string_equal(verdict("/Get"), "load");
}

static void also_in_a_scope_that_only_it_enters(void **state)
{
    (void)state;
    const struct shard *before = SIDE(SHARD(900, 0.01), SHARD(100, 0.01, .disk_ms = 0.2));
    assert_false(shards_fail(before, SIDE(SHARD(200, 0.01), SHARD(800, 0.01, .disk_ms = 0.2))));
    assert_string_equal(verdict("/Disk"), "load");
    assert_true(shards_fail(
        before, SIDE(SHARD(500, 0.01, .disk_ms = 0.2), SHARD(500, 0.01, .disk_ms = 0.2))));
}

static void its_waits_may_grow_with_its_share(void **state)
{
    (void)state;
    const struct shard *before = SIDE(SHARD(900, 0.01), SHARD(100, 0.1, .lock_ms = 0.01));
    assert_false(shards_fail(before, SIDE(SHARD(100, 0.01), SHARD(900, 0.1, .lock_ms = 0.5))));
    assert_true(shards_fail(before, SIDE(SHARD(900, 0.01), SHARD(100, 0.1, .lock_ms = 0.5))));
}

static void slower_shards_fail_under_any_split(void **state)
{
    (void)state;
    const struct shard *before = SIDE(SHARD(500, 0.01), SHARD(500, 0.1));
    for (uint64_t heavy = 100; heavy < 1000; heavy += 400)
        assert_true(shards_fail(before, SIDE(SHARD(1000 - heavy, 0.015), SHARD(heavy, 0.15))));
}

static void one_slower_worker_fails_though_it_takes_less(void **state)
{
    (void)state;
    assert_true(
        shards_fail(SIDE(SHARD(250, 0.01), SHARD(250, 0.01), SHARD(250, 0.01), SHARD(250, 0.01)),
                    SIDE(SHARD(300, 0.01), SHARD(50, 0.2), SHARD(350, 0.01), SHARD(300, 0.01))));
}

static void a_worker_that_had_few_cold_requests_hides_nothing(void **state)
{
    (void)state;
    assert_true(shards_fail(SIDE(SHARD(500, 0.01), SHARD(500, 0.01), SHARD(1, 0.1)),
                            SIDE(SHARD(333, 0.02), SHARD(333, 0.02), SHARD(333, 0.02))));
}

/* The second side may also lack a shard, and either may have another mix of requests. */
static void no_split_fails_an_unchanged_server(void **state)
{
    (void)state;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        uint64_t seed = hash_mix(trial + 1), count = 2 + random_below(&seed, SHARDS - 1);
        memset(shards, 0, sizeof shards);
        for (size_t i = 0; i < count; i++) {
            double ms = 0.01 * pow(20, random_unit(&seed));
            uint64_t sorts = random_below(&seed, 3); /* for each ten of the others */
            for (int side = 0; side < 2; side++) {
                uint64_t tens = (uint64_t)pow(100, random_unit(&seed));
                uint64_t mix = trial % 2 ? 1 + random_below(&seed, 4) : 1;
                shards[side][i] = (struct shard)SHARD(10 * tens, ms, .sorts = mix * sorts * tens);
            }
        }
        shards[1][count - 1].gets *= trial % 3 != 0;
        if (played_shards_fail())
            fail_msg("trial %d", (int)trial);
    }
}

static void nor_where_each_shard_has_its_own_host(void **state)
{
    static const char *const names[SHARDS] = {"a", "b", "c", "d"};
    hosts = names;
    no_split_fails_an_unchanged_server(state);
    assert_true(shards_fail(SIDE(SHARD(500, 0.09), SHARD(500, 0.1)),
                            SIDE(SHARD(100, 0.18), SHARD(900, 0.2))));
    hosts = NULL;
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(more_traffic_for_a_heavy_shard_is_load),
        TEST(also_in_a_scope_that_only_it_enters),
        TEST(its_waits_may_grow_with_its_share),
        TEST(slower_shards_fail_under_any_split),
        TEST(one_slower_worker_fails_though_it_takes_less),
        TEST(a_worker_that_had_few_cold_requests_hides_nothing),
        TEST(no_split_fails_an_unchanged_server),
        TEST(nor_where_each_shard_has_its_own_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
