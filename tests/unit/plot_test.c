/* The text charts, character by character. */
#include "tests/support/unit.h"
#include "viewer/chart/plot.h"

static void assert_drawn(struct text *text, const char *expected)
{
    assert_string_equal(text_string(text), expected);
    text_free(text);
}

static void a_sparkline_tells_zero_from_a_gap(void **state)
{
    (void)state;
    struct text text = {0};
    plot_sparkline((double[]){0, NAN, 2, 8, INFINITY}, 5, PLOT_UTF8, &text);
    plot_sparkline((double[]){0, 0}, 2, PLOT_UTF8, &text);
    plot_sparkline((double[]){3, 3}, 2, PLOT_UTF8, &text);
    plot_sparkline((double[]){-4, 0, 4}, 3, PLOT_ASCII, &text);
    assert_drawn(&text, "▁ ▂█ ▁▁▄▄_:#");
}

static void a_bar_always_has_its_width(void **state)
{
    (void)state;
    struct text text = {0};
    const double fractions[] = {0.375, NAN, 7, -1};
    for (size_t i = 0; i < COUNT_OF(fractions); i++)
        plot_bar(fractions[i], 4, PLOT_UTF8, &text);
    plot_bar(0.375, 4, PLOT_ASCII, &text);
    assert_drawn(&text, "█▌      ████    #:  ");
}

static void a_trend_keeps_spikes_and_gaps(void **state)
{
    (void)state;
    struct text text = {0};
    const double values[] = {1, 1, 1, 4, NAN, NAN, NAN, 2, 3, 3};
    plot_trend(values, COUNT_OF(values), UNIT_MS, "a", "z",
               (struct plot_shape){PLOT_MARGIN + 5, 2, PLOT_UTF8}, &text);
    assert_drawn(&text, " 4.00 ms ┤ █  ▄\n"
                        "         │▄█ ██\n"
                        "       0 └─────\n"
                        "          a   z\n");
}

static void a_distribution_fits_any_width_and_shows_a_rare_call(void **state)
{
    (void)state;
    struct histogram calls = {0};
    histogram_add(&calls, histogram_bucket(1024), 999);
    histogram_add(&calls, histogram_bucket(1 << 20), 1);
    struct text text = {0};
    plot_distribution(&calls, (struct plot_shape){PLOT_MARGIN + 30, 2, PLOT_ASCII}, &text);
    assert_drawn(&text, "   99.9% + #                            \n"
                        "         | #                          _ \n"
                        "       0 ++-----------+-----------+-----\n"
                        "          770 ns      16 us       390 us\n");

    for (int width = 0; width < 300; width++) {
        plot_distribution(&calls, (struct plot_shape){width, 3, PLOT_ASCII}, &text);
        for (const char *line = text_string(&text); *line; line = strchr(line, '\n') + 1)
            assert_in_range(strcspn(line, "\n"), 0, width);
        text_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sparkline_tells_zero_from_a_gap),
        cmocka_unit_test(a_bar_always_has_its_width),
        cmocka_unit_test(a_trend_keeps_spikes_and_gaps),
        cmocka_unit_test(a_distribution_fits_any_width_and_shows_a_rare_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
