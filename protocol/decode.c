/* Reads a summary from JSON that anyone may have written. */
#include "protocol/codec.h"
#include "protocol/histogram.h"
#include "protocol/layout.h"

#include <cJSON.h>
#include <math.h>

/* The longest uptime on the most threads: no real sum exceeds it, and no sum of these overflows. */
#define MAX_SUM (0x1p63 * 0x1p32)

struct decoder {
    struct summary *summary;
    struct text *error;
};

static bool refuse(struct decoder *decoder, const char *key, const char *fault)
{
    text_addf(decoder->error, "\"%s\" %s", key, fault);
    return false;
}

static bool check_whole(struct decoder *decoder, const char *key, const cJSON *json, double limit)
{
    double value = json->valuedouble;
    if (!cJSON_IsNumber(json) || !(value >= 0 && value < limit) || value != floor(value))
        return refuse(decoder, key, "is not a whole number in range");
    return true;
}

static bool read_whole(struct decoder *decoder, const char *key, const cJSON *json, double limit,
                       uint64_t *number)
{
    if (!check_whole(decoder, key, json, limit))
        return false;
    *number = (uint64_t)json->valuedouble;
    return true;
}

static bool read_string(struct decoder *decoder, const struct field *field, const cJSON *json,
                        const char **string)
{
    if (!cJSON_IsString(json))
        return refuse(decoder, field->key, "is not a string");
    if (field->type == FIELD_HISTOGRAM) {
        if (!*json->valuestring)
            return true;
        if (!histogram_add_packed(NULL, json->valuestring))
            return refuse(decoder, field->key, "is malformed");
    }
    const char *copy = summary_keep(decoder->summary, json->valuestring);
    if (!copy)
        return refuse(decoder, field->key, "does not fit in memory");
    /* The limit applies to the copy, in which each invalid byte has become three. */
    if (field->type == FIELD_STRING && strlen(copy) > SUMMARY_MAX_NAME)
        return refuse(decoder, field->key, "is longer than 255 bytes");
    *string = copy;
    return true;
}

static bool read_losses(struct decoder *decoder, const cJSON *json, uint64_t *losses)
{
    for (size_t kind = 0; kind < LOSS_COUNT; kind++) {
        const char *key = loss_kinds[kind].key;
        const cJSON *count = cJSON_GetObjectItemCaseSensitive(json, key);
        if (count && !read_whole(decoder, key, count, 0x1p63, &losses[kind]))
            return false;
    }
    return true;
}

static bool read_record(struct decoder *decoder, const char *key, const struct layout *layout,
                        const cJSON *json, char *record);

static bool read_list(struct decoder *decoder, const struct field *field, const cJSON *json,
                      void *member)
{
    if (!cJSON_IsArray(json))
        return refuse(decoder, field->key, "is not an array");
    size_t count = (size_t)cJSON_GetArraySize(json), size = field->layout->size;
    if (!count)
        return true;
    any_array list = {.items = heap_zeroed(count, size), .count = count, .capacity = count};
    if (!list.items)
        return refuse(decoder, field->key, "does not fit in memory");
    memcpy(member, &list, sizeof list);

    char *record = list.items;
    for (const cJSON *item = json->child; item; item = item->next, record += size)
        if (!read_record(decoder, field->key, field->layout, item, record))
            return false;
    return true;
}

static bool read_field(struct decoder *decoder, const struct field *field, const cJSON *json,
                       char *record)
{
    void *member = record + field->offset;
    uint64_t number;
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = cJSON_IsTrue(json);
        return cJSON_IsBool(json) || refuse(decoder, field->key, "is not true or false");
    case FIELD_U32:
    case FIELD_INDEX:
        if (!read_whole(decoder, field->key, json, NO_INDEX, &number))
            return false;
        *(uint32_t *)member = (uint32_t)number;
        return true;
    case FIELD_U64:
        return read_whole(decoder, field->key, json, 0x1p63, member);
    case FIELD_SUM:
        *(double *)member = json->valuedouble;
        return check_whole(decoder, field->key, json, MAX_SUM);
    case FIELD_REAL:
        *(double *)member = isfinite(json->valuedouble) ? json->valuedouble : NAN;
        return cJSON_IsNumber(json) || refuse(decoder, field->key, "is not a number");
    case FIELD_STRING:
    case FIELD_HISTOGRAM:
    case FIELD_SINGLES:
        return read_string(decoder, field, json, member);
    case FIELD_RECORD:
        return read_record(decoder, field->key, field->layout, json, member);
    case FIELD_LIST:
        return read_list(decoder, field, json, member);
    case FIELD_LOSSES:
        return read_losses(decoder, json, member);
    }
    return false;
}

/* Keys nearly always come in our order, so the search starts after the last one found. */
static size_t find_field(const struct layout *layout, const char *key, size_t start)
{
    for (size_t i = 0; i < layout->field_count; i++) {
        size_t at = start + i < layout->field_count ? start + i : start + i - layout->field_count;
        if (strcmp(layout->fields[at].key, key) == 0)
            return at;
    }
    return layout->field_count;
}

static bool fill_absent(struct decoder *decoder, const struct layout *layout, uint64_t present,
                        char *record)
{
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct field *field = &layout->fields[i];
        void *member = record + field->offset;
        if (present >> i & 1)
            continue;
        if (field->required)
            return refuse(decoder, field->key, "is missing");
        if (field->type == FIELD_INDEX)
            *(uint32_t *)member = NO_INDEX;
        else if (field->type == FIELD_REAL)
            *(double *)member = NAN;
    }
    return true;
}

static bool read_record(struct decoder *decoder, const char *key, const struct layout *layout,
                        const cJSON *json, char *record)
{
    if (layout->form == FORM_BARE)
        return read_field(decoder, layout->fields, json, record);
    bool tuple = layout->form == FORM_TUPLE;
    if (tuple ? !cJSON_IsArray(json) : !cJSON_IsObject(json))
        return refuse(decoder, key, tuple ? "needs an array" : "needs an object");

    uint64_t present = 0;
    size_t next = 0;
    for (const cJSON *item = json->child; item; item = item->next) {
        size_t at = tuple ? next : find_field(layout, item->string, next);
        if (at == layout->field_count)
            continue; /* added by a later version */
        next = at + 1;
        if (cJSON_IsNull(item))
            continue;
        if (present >> at & 1)
            return refuse(decoder, layout->fields[at].key, "appears twice");
        present |= 1ULL << at;
        if (!read_field(decoder, &layout->fields[at], item, record))
            return false;
    }
    return fill_absent(decoder, layout, present, record);
}

static bool check_format(const cJSON *root, struct text *error)
{
    const cJSON *format = cJSON_GetObjectItemCaseSensitive(root, "format");
    if (!format || cJSON_IsNull(format)) {
        text_add(error, "not a libprof summary: it has no format version");
        return false;
    }
    if (!cJSON_IsNumber(format) || format->valuedouble < 1) {
        text_add(error, "not a libprof summary: \"format\" is not a number from 1 up");
        return false;
    }
    if (format->valuedouble >= SUMMARY_FORMAT + 1) {
        text_addf(error, "format version %g is newer than version %d, which this profview reads",
                  format->valuedouble, SUMMARY_FORMAT);
        return false;
    }
    return true;
}

static cJSON *parse(const char *json, size_t length, struct text *error)
{
    /* Before parsing, which can take forty times the size. */
    if (length > SUMMARY_MAX_BYTES) {
        text_addf(error, "larger than the limit of %d MiB", SUMMARY_MAX_BYTES >> 20);
        return NULL;
    }
    const char *end = json;
    cJSON *root = cJSON_ParseWithLengthOpts(json, length, &end, false);
    size_t at = (size_t)(end - json);
    while (root && at < length && strchr(" \t\r\n", json[at]))
        at++;
    if (root && at == length)
        return root;
    cJSON_Delete(root);
    text_addf(error, "malformed JSON at byte %zu of %zu", at + (at < length), length);
    return NULL;
}

struct summary *summary_decode(const char *json, size_t length, struct text *error)
{
    cJSON *root = parse(json, length, error);
    if (!root)
        return NULL;
    struct summary *summary = summary_new();
    struct decoder decoder = {summary, error};
    if (!summary)
        text_add(error, "out of memory");
    bool valid = summary && check_format(root, error) &&
                 read_record(&decoder, "summary", &summary_layout, root, (char *)summary) &&
                 summary_validate(summary, error);
    cJSON_Delete(root);
    if (valid)
        return summary;
    summary_free(summary);
    return NULL;
}
