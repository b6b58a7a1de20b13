/* Builds and prints the JSON that commands give. */
#include "viewer/export/json.h"

#include "protocol/containers/text.h"
#include "protocol/containers/utf8.h"
#include "viewer/base/or_die.h"

#include <math.h>

static cJSON *add(cJSON *parent, const char *key, cJSON *child)
{
    or_die(key ? cJSON_AddItemToObject(parent, key, child) : cJSON_AddItemToArray(parent, child));
    return child;
}

cJSON *json_new(void)
{
    return or_die(cJSON_CreateObject());
}

cJSON *json_add_object(cJSON *parent, const char *key)
{
    return add(parent, key, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *parent, const char *key)
{
    return add(parent, key, cJSON_CreateArray());
}

void json_add_string(cJSON *parent, const char *key, const char *value)
{
    add(parent, key, value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

/* cJSON's own numbers would show the noise of binary fractions, as in 0.30000000000000004. */
void json_add_number(cJSON *parent, const char *key, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    add(parent, key, isfinite(value) ? cJSON_CreateRaw(digits) : cJSON_CreateNull());
}

void json_add_bool(cJSON *parent, const char *key, bool value)
{
    add(parent, key, cJSON_CreateBool(value));
}

/* cJSON has escaped the controls below the space, so those that remain are its own layout. */
static void print_escaped(char *json, FILE *out)
{
    const char *pending = json;
    for (const char *cursor = json; *cursor;) {
        const char *start = cursor;
        uint32_t code = utf8_next(&cursor);
        if (code <= '~' || text_is_printable(code))
            continue;
        fwrite(pending, 1, (size_t)(start - pending), out);
        fprintf(out, "\\u%04x", code == UTF8_INVALID ? 0xfffd : code);
        pending = cursor;
    }
    fprintf(out, "%s\n", pending);
    cJSON_free(json);
}

void json_print(cJSON *root, FILE *out)
{
    print_escaped(or_die(cJSON_Print(root)), out);
    cJSON_Delete(root);
}

void json_print_line(cJSON *root, FILE *out)
{
    print_escaped(or_die(cJSON_PrintUnformatted(root)), out);
    cJSON_Delete(root);
}
