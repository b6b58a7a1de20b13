/* The list of actions, against itself and against the manual. */
#include "tests/support/unit.h"
#include "viewer/tui/action.h"

#include <stdio.h>

static void no_key_is_bound_twice(void **state)
{
    (void)state;
    struct map bound = {0};
    for (size_t i = 0; i < action_count; i++) {
        for (const struct binding *binding = actions[i].bindings; binding->key; binding++) {
            uint64_t key = hash_number(actions[i].place >= ON_TIMELINE, (uint64_t)binding->key);
            assert_null(map_find(&bound, key));
            assert_true(map_put(&bound, key, i));
        }
    }
    map_free(&bound);
}

static void the_manual_has_exactly_this_table(void **state)
{
    (void)state;
    struct text table = {0};
    text_add(&table, "| Keys | Action |\n|---|---|\n");
    for (size_t i = 0; i < action_count; i++) {
        text_add(&table, "| `");
        action_keys_write(&actions[i], &table);
        text_addf(&table, "` | %s |\n", actions[i].help);
    }
    text_add(&table, "\n");

    static char manual[1 << 16];
    FILE *file = fopen(label_format("%s/docs/viewer.md", getenv("SOURCE_DIR")).text, "re");
    assert_non_null(file);
    assert_true(fread(manual, 1, sizeof manual - 1, file) > 0);
    fclose(file);
    if (!strstr(manual, text_string(&table))) {
        fputs(text_string(&table), stderr);
        fail_msg("%s", "docs/viewer.md should have the table above");
    }
    text_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_key_is_bound_twice),
        cmocka_unit_test(the_manual_has_exactly_this_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
