/* Which recorded run took over from which. */
#include "viewer/model/run_group.h"

#include "protocol/containers/text.h"
#include "tests/support/unit.h"
#include "viewer/base/or_die.h"

#define RUN(name, from, to)                                            \
    {                                                                  \
        .host = (char[]){name}, .started_ms = (from), .ended_ms = (to) \
    }

/* `expected` has a word for each chain, and in it each run's host. */
#define assert_chains(expected, ...)                    \
    do {                                                \
        const struct past_run runs_[] = {__VA_ARGS__};  \
        check_chains(expected, runs_, COUNT_OF(runs_)); \
    } while (0)

static void check_chains(const char *expected, const struct past_run *runs, size_t count)
{
    run_group all = {0};
    for (size_t i = 0; i < count; i++)
        *or_die(array_push(&all)) = &runs[i];
    run_groups chains = runs_chain(&all);
    struct text words = {0};
    ARRAY_FOR_EACH (chain, &chains) {
        text_add(&words, chain > chains.items ? " " : "");
        ARRAY_FOR_EACH (run, chain)
            text_add(&words, (*run)->host);
    }
    assert_string_equal(text_string(&words), expected);
    text_free(&words);
    run_groups_free(&chains);
    array_free(&all);
}

static void restarts_follow_each_other_even_with_a_short_overlap(void **state)
{
    (void)state;
    assert_chains("aaa", RUN("a", 0, 100), RUN("a", 95, 200), RUN("a", 300, 400));
    assert_chains("a aa", RUN("a", 0, 100), RUN("a", 50, 200), RUN("a", 300, 400));
}

static void a_program_is_followed_from_one_container_to_the_next(void **state)
{
    (void)state;
    assert_chains("abbc", RUN("a", 0, 100), RUN("b", 95, 200), RUN("b", 200, 300),
                  RUN("c", 400, 500));
}

static void hosts_side_by_side_or_in_turns_stay_apart(void **state)
{
    (void)state;
    assert_chains("aa bb", RUN("a", 0, 10), RUN("b", 10, 20), RUN("a", 20, 30), RUN("b", 30, 40));
    assert_chains("a b c de", RUN("a", 0, 100), RUN("b", 100, 200), RUN("c", 101, 201),
                  RUN("d", 300, 400), RUN("e", 400, 500));
    assert_chains("a b c", RUN("a", 0, 900), RUN("b", 100, 200), RUN("c", 200, 300));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restarts_follow_each_other_even_with_a_short_overlap),
        cmocka_unit_test(a_program_is_followed_from_one_container_to_the_next),
        cmocka_unit_test(hosts_side_by_side_or_in_turns_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
