/* summary.schema.json describes the very fields that the codec reads and writes. */
#include "protocol/layout.h"
#include "tests/support/unit.h"

#include <cJSON.h>
#include <stdio.h>

#define GET cJSON_GetObjectItemCaseSensitive

static const cJSON *definitions;

static const cJSON *resolve(const cJSON *schema)
{
    const char *reference = cJSON_GetStringValue(GET(schema, "$ref"));
    return reference ? GET(definitions, strrchr(reference, '/') + 1) : schema;
}

static void check_layout(const struct layout *layout, const cJSON *schema);

static void check_field(const struct field *field, const cJSON *schema)
{
    static const char *const types[] = {
        [FIELD_BOOL] = "boolean",  [FIELD_U32] = "integer",      [FIELD_U64] = "integer",
        [FIELD_SUM] = "integer",   [FIELD_INDEX] = "integer",    [FIELD_REAL] = "number",
        [FIELD_STRING] = "string", [FIELD_HISTOGRAM] = "string", [FIELD_LIST] = "array",
        [FIELD_LOSSES] = "object", [FIELD_SINGLES] = "string",
    };
    schema = resolve(schema);
    if (!schema)
        fail_msg("the schema lacks \"%s\"", field->key);
    if (field->type == FIELD_RECORD) {
        check_layout(field->layout, schema);
        return;
    }
    assert_string_equal(cJSON_GetStringValue(GET(schema, "type")), types[field->type]);
    if (field->type == FIELD_LIST)
        check_layout(field->layout, resolve(GET(schema, "items")));
    for (size_t kind = 0; field->type == FIELD_LOSSES && kind < LOSS_COUNT; kind++)
        assert_non_null(GET(GET(schema, "properties"), loss_kinds[kind].key));
}

static bool is_required(const cJSON *schema, const char *key)
{
    const cJSON *required = GET(schema, "required");
    for (const cJSON *name = required ? required->child : NULL; name; name = name->next)
        if (strcmp(name->valuestring, key) == 0)
            return true;
    return false;
}

static void check_layout(const struct layout *layout, const cJSON *schema)
{
    if (layout->form == FORM_BARE) {
        check_field(layout->fields, schema);
        return;
    }
    bool tuple = layout->form == FORM_TUPLE;
    const cJSON *parts = GET(schema, tuple ? "prefixItems" : "properties");
    size_t format_key = layout == &summary_layout;
    assert_int_equal(cJSON_GetArraySize(parts), layout->field_count + format_key);
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        const cJSON *part = tuple ? cJSON_GetArrayItem(parts, (int)i) : GET(parts, field->key);
        check_field(field, part);
        if (tuple)
            assert_string_equal(cJSON_GetStringValue(GET(part, "title")), field->key);
        else
            assert_int_equal(is_required(schema, field->key), field->required);
    }
}

static void the_schema_agrees_with_the_codec(void **state)
{
    (void)state;
    static char text[1 << 16];
    snprintf(text, sizeof text, "%s/protocol/summary.schema.json", getenv("SOURCE_DIR"));
    FILE *file = fopen(text, "re");
    assert_non_null(file);
    cJSON *schema = cJSON_ParseWithLength(text, fread(text, 1, sizeof text, file));
    fclose(file);
    definitions = GET(schema, "$defs");
    assert_near(cJSON_GetNumberValue(GET(GET(GET(schema, "properties"), "format"), "const")),
                SUMMARY_FORMAT, 0);
    check_layout(&summary_layout, schema);
    cJSON_Delete(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_schema_agrees_with_the_codec)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
