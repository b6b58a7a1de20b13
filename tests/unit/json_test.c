/* The JSON that commands print. */
#include "tests/support/unit.h"
#include "viewer/export/json.h"

#include <stdlib.h>

static void assert_prints(cJSON *root, const char *expected)
{
    char *printed;
    size_t length;
    FILE *out = open_memstream(&printed, &length);
    json_print_line(root, out);
    fclose(out);
    assert_string_equal(printed, expected);
    free(printed);
}

static void absent_is_null(void **state)
{
    (void)state;
    cJSON *root = json_new(), *list = json_add_array(root, "list");
    json_add_number(list, NULL, NAN);
    json_add_number(list, NULL, INFINITY);
    json_add_string(list, NULL, NULL);
    assert_prints(root, "{\"list\":[null,null,null]}\n");
}

static void counts_are_exact_and_fractions_short(void **state)
{
    (void)state;
    cJSON *root = json_new();
    json_add_number(root, "count", 999999999999999);
    json_add_number(root, "ms", 0.1 + 0.2);
    assert_prints(root, "{\"count\":999999999999999,\"ms\":0.3}\n");
}

static void no_terminal_acts_on_a_string(void **state)
{
    (void)state;
    cJSON *root = json_new();
    json_add_string(root, "\x7f", "\x1b[2J \xc2\x9b \xe2\x80\xae \xff 한 🎮");
    assert_prints(root, "{\"\\u007f\":\"\\u001b[2J \\u009b \\u202e \\ufffd 한 🎮\"}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_is_null),
        cmocka_unit_test(counts_are_exact_and_fractions_short),
        cmocka_unit_test(no_terminal_acts_on_a_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
