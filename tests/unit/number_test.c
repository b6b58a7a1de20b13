/* Numbers as text, against printf. */
#include "protocol/report/unit.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#include <math.h>

/* Of any size, and often on or next to a tie or a power of ten. */
static double awkward_number(uint64_t *seed)
{
    static const double digits[] = {1, 0.9999995, 0.99999949};
    double value = random_below(seed, 4) == 0   ? digits[random_below(seed, COUNT_OF(digits))]
                   : random_below(seed, 2) == 0 ? (double)random_below(seed, 2000000) + 0.5
                                                : random_unit(seed);
    value *= pow(10, (double)random_below(seed, 28) - 10);
    if (random_below(seed, 3) == 0)
        value = nextafter(value, random_below(seed, 2) ? 0 : INFINITY);
    return random_below(seed, 8) ? value : -value;
}

static void assert_as_printf(double value, int decimals)
{
    struct text ours = {0}, expected = {0};
    int digits = value == floor(value) ? 15 : 6;
    decimal_write(value, decimals, " ", &ours);
    significant_write(value, digits, &ours);
    text_addf(&expected, "%.*f %.*g", decimals, value, digits, value);
    assert_string_equal(text_string(&ours), text_string(&expected));
    text_free(&ours);
    text_free(&expected);
}

static void every_digit_is_that_of_printf(void **state)
{
    (void)state;
    const double edges[] = {0, -0.0, 0.5, 1.5, 2.5, 0.125, 1e-4, 1e15, 999999.5, 1e300, INFINITY};
    for (size_t i = 0; i < 4 * COUNT_OF(edges); i++)
        assert_as_printf(edges[i / 4], (int)(i % 4));
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++)
        assert_as_printf(awkward_number(&seed), i % 4);
}

static void a_duration_takes_the_unit_that_suits_it(void **state)
{
    (void)state;
    const double ms[] = {NAN, 0.0005, 0.0012, 0.85, 88.74, 3100, 240e3, 7500e3, 273600e3, 131e6};
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(ms); i++) {
        duration_write(ms[i], &text);
        text_add(&text, ",");
    }
    assert_string_equal(text_string(&text),
                        "-,500 ns,1.20 us,850 us,88.7 ms,3.10 s,4m00s,2h05m,3d04h,1d12h,");
    text_free(&text);
}

static void a_cell_has_three_digits_and_its_unit(void **state)
{
    (void)state;
    const double ms[] = {0, 1e-7, 932e-6, 999.6e-6, 0.002, 9.996, 7068.273, 25730, 59999, 2e10, -1};
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(ms); i++) {
        unit_write(UNIT_MS, ms[i], &text);
        text_add(&text, ",");
    }
    assert_string_equal(text_string(&text),
                        "0,<1ns,932ns,1.00us,2.00us,10.0ms,7.07s,25.7s,1m00s,231d,-1.00ms,");
    text_free(&text);
}

static void a_percentile_has_two_digits_and_never_passes_the_maximum(void **state)
{
    (void)state;
    const double ms[][2] = {{5.43, 9}, {0.127, NAN}, {996, NAN}, {126, 127}, {5, 5}};
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(ms); i++) {
        percentile_write(ms[i][0], ms[i][1], &text);
        text_add(&text, ",");
    }
    assert_string_equal(text_string(&text), "5.4 ms,130 us,1.0 s,126 ms,5.0 ms,");
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_digit_is_that_of_printf),
        cmocka_unit_test(a_duration_takes_the_unit_that_suits_it),
        cmocka_unit_test(a_cell_has_three_digits_and_its_unit),
        cmocka_unit_test(a_percentile_has_two_digits_and_never_passes_the_maximum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
