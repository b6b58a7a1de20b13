/* Steady order never hides a real lead. */
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "viewer/model/live/ranking.h"

static int compare_weights(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void no_row_stands_above_one_that_clearly_beats_it(void **state)
{
    (void)state;
    struct ranking ranking = {0};
    struct ranked rows[40];
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        for (uint32_t i = 0; i < COUNT_OF(rows); i++)
            rows[i] = (struct ranked){.id = i, .weight = 1 + random_unit(&seed)};
        qsort(rows, COUNT_OF(rows), sizeof *rows, compare_weights);
        ranking_stabilize(&ranking, &(ranked_list){rows, COUNT_OF(rows), 0});

        uint64_t seen = 0;
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            seen |= 1ULL << rows[i].id;
            for (size_t below = i; below < COUNT_OF(rows); below++)
                assert_true(rows[i].weight >= 0.95 * rows[below].weight);
        }
        assert_int_equal(seen, (1ULL << COUNT_OF(rows)) - 1);
    }
    ranking_forget(&ranking);
}

static void near_equal_rows_keep_their_places_when_indexes_change(void **state)
{
    (void)state;
    struct ranking ranking = {0};
    struct ranked before[] = {{1, 0, 0, 100}, {2, 1, 0, 99}, {3, 2, 0, 98}, {4, 3, 0, 97}};
    ranking_stabilize(&ranking, &(ranked_list){before, COUNT_OF(before), 0});
    struct ranked after[] = {{9, 0, 0, 101}, {4, 3, 0, 100}, {3, 1, 0, 99}, {1, 7, 0, 98}};
    ranking_stabilize(&ranking, &(ranked_list){after, COUNT_OF(after), 0});
    const uint64_t expected[] = {1, 3, 4, 9};
    for (size_t i = 0; i < COUNT_OF(after); i++)
        assert_int_equal(after[i].id, expected[i]);
    ranking_forget(&ranking);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_row_stands_above_one_that_clearly_beats_it),
        cmocka_unit_test(near_equal_rows_keep_their_places_when_indexes_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
