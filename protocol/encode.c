/* Writes a summary as JSON.
 *
 * This runs inside other people's programs, where cJSON's allocator hooks may be theirs. So the
 * nodes lie in our own memory and are printed into our own buffer, which calls no hook. Numbers
 * go as raw nodes: cJSON prints them slowly, and wrongly from 2^52. */
#include "protocol/codec.h"
#include "protocol/layout.h"

#include <cJSON.h>
#include <limits.h>
#include <math.h>

enum {
    NODES_EACH = 5 /* for a context or a path, mostly */
};

/* Both arrays move as they grow, so links are indexes until the end. Node 0 is the root, and so
 * a link of 0 means none. */
struct node {
    cJSON json;
    size_t child, last_child, next, raw_at;
};

struct encoder {
    ARRAY(struct node) nodes;
    struct text raw;   /* the raw nodes' strings, each with its NUL */
    size_t most_bytes; /* what printing can take, apart from `raw` */
    bool failed;
};

static size_t add_node(struct encoder *encoder, size_t parent, const char *key, int type)
{
    size_t index = encoder->nodes.count;
    struct node *node = encoder->failed ? NULL : array_push(&encoder->nodes);
    if (!node) {
        encoder->failed = true;
        return 0;
    }
    node->json = (cJSON){.type = type, .string = (char *)key};
    node->raw_at = text_length(&encoder->raw);
    encoder->most_bytes += sizeof "\"\":false," + (key ? strlen(key) : 0);
    if (index) {
        struct node *nodes = encoder->nodes.items;
        size_t sibling = nodes[parent].last_child;
        *(sibling ? &nodes[sibling].next : &nodes[parent].child) = index;
        nodes[parent].last_child = index;
    }
    return index;
}

static void add_string(struct encoder *encoder, size_t parent, const char *key, const char *string)
{
    size_t node = add_node(encoder, parent, key, cJSON_String);
    if (encoder->failed)
        return;
    encoder->nodes.items[node].json.valuestring = (char *)string;
    for (; *string; string++)
        encoder->most_bytes += (unsigned char)*string < ' ' ? strlen("\\u0000") : strlen("\\\"");
}

static void add_number(struct encoder *encoder, size_t parent, const char *key, uint64_t number)
{
    add_node(encoder, parent, key, cJSON_Raw);
    text_add_number(&encoder->raw, number);
    text_add_bytes(&encoder->raw, "", 1);
}

static bool field_empty(const struct field *field, const char *record)
{
    const void *member = record + field->offset;
    switch (field->type) {
    case FIELD_BOOL:
        return !*(const bool *)member;
    case FIELD_U32:
        return !*(const uint32_t *)member;
    case FIELD_U64:
        return !*(const uint64_t *)member;
    case FIELD_SUM:
        return *(const double *)member <= 0;
    case FIELD_INDEX:
        return *(const uint32_t *)member == NO_INDEX;
    case FIELD_REAL:
        return !isfinite(*(const double *)member);
    case FIELD_STRING:
    case FIELD_HISTOGRAM:
    case FIELD_SINGLES:
        return !*(const char *const *)member;
    case FIELD_RECORD:
        for (size_t i = 0; i < field->layout->field_count; i++)
            if (!field_empty(&field->layout->fields[i], member))
                return false;
        return true;
    case FIELD_LIST: {
        any_array list;
        memcpy(&list, member, sizeof list);
        return !list.count;
    }
    case FIELD_LOSSES:
        break;
    }
    return false;
}

static void write_sum(struct text *raw, double sum)
{
    if (sum >= 0x1p64)
        text_addf(raw, "%.0f", sum);
    else /* Rounding can leave a difference of large sums just below zero. */
        text_add_number(raw, sum > 0 ? (uint64_t)sum : 0);
}

/* Adds a number or a packed histogram, which needs no escapes, to the current raw node. */
static void write_raw(struct text *raw, const struct field *field, const char *record)
{
    const void *member = record + field->offset;
    if (field->type == FIELD_HISTOGRAM) {
        text_add(raw, "\"");
        text_add(raw, field_empty(field, record) ? "" : *(const char *const *)member);
        text_add(raw, "\"");
    } else if (field->type == FIELD_REAL) {
        text_addf(raw, "%.17g", *(const double *)member);
    } else if (field->type == FIELD_SUM) {
        write_sum(raw, *(const double *)member);
    } else if (field->type == FIELD_U64) {
        text_add_number(raw, *(const uint64_t *)member);
    } else {
        text_add_number(raw, *(const uint32_t *)member);
    }
}

static void add_tuple(struct encoder *encoder, size_t parent, const char *key,
                      const struct layout *layout, const char *record)
{
    size_t count = layout->field_count;
    while (count && !layout->fields[count - 1].required &&
           field_empty(&layout->fields[count - 1], record))
        count--;
    add_node(encoder, parent, key, cJSON_Raw);
    text_add(&encoder->raw, "[");
    for (size_t i = 0; i < count; i++) {
        if (i)
            text_add(&encoder->raw, ",");
        write_raw(&encoder->raw, &layout->fields[i], record);
    }
    text_add_bytes(&encoder->raw, "]", sizeof "]");
}

static void add_fields(struct encoder *encoder, size_t parent, const struct layout *layout,
                       const char *record);

static void add_record(struct encoder *encoder, size_t parent, const char *key,
                       const struct layout *layout, const char *record)
{
    if (layout->form == FORM_TUPLE)
        add_tuple(encoder, parent, key, layout, record);
    else if (layout->form == FORM_BARE)
        add_fields(encoder, parent, layout, record);
    else
        add_fields(encoder, add_node(encoder, parent, key, cJSON_Object), layout, record);
}

static void add_field(struct encoder *encoder, size_t parent, const struct field *field,
                      const char *record)
{
    const void *member = record + field->offset;
    if (field->type == FIELD_BOOL) {
        add_node(encoder, parent, field->key, *(const bool *)member ? cJSON_True : cJSON_False);
    } else if (field->type == FIELD_STRING || field->type == FIELD_SINGLES) {
        add_string(encoder, parent, field->key, *(const char *const *)member);
    } else if (field->type == FIELD_RECORD) {
        add_record(encoder, parent, field->key, field->layout, member);
    } else if (field->type == FIELD_LIST) {
        any_array list;
        memcpy(&list, member, sizeof list);
        size_t node = add_node(encoder, parent, field->key, cJSON_Array);
        for (size_t i = 0; i < list.count; i++)
            add_record(encoder, node, NULL, field->layout, list.items + i * field->layout->size);
    } else if (field->type == FIELD_LOSSES) {
        const uint64_t *losses = member;
        size_t node = add_node(encoder, parent, field->key, cJSON_Object);
        for (size_t kind = 0; kind < LOSS_COUNT; kind++)
            if (losses[kind])
                add_number(encoder, node, loss_kinds[kind].key, losses[kind]);
    } else {
        add_node(encoder, parent, field->key, cJSON_Raw);
        write_raw(&encoder->raw, field, record);
        text_add_bytes(&encoder->raw, "", 1);
    }
}

static void add_fields(struct encoder *encoder, size_t parent, const struct layout *layout,
                       const char *record)
{
    /* An empty list is there too, so that `.gauges[]` works in jq. */
    for (const struct field *field = layout->fields; field < layout->fields + layout->field_count;
         field++)
        if (field->required || (field->type == FIELD_LIST && !field->rare) ||
            !field_empty(field, record))
            add_field(encoder, parent, field, record);
}

static bool print_nodes(struct encoder *encoder, struct text *json)
{
    struct node *nodes = encoder->nodes.items;
    ARRAY_FOR_EACH (node, &encoder->nodes) {
        node->json.child = node->child ? &nodes[node->child].json : NULL;
        node->json.next = node->next ? &nodes[node->next].json : NULL;
        if (node->json.type == cJSON_Raw)
            node->json.valuestring = encoder->raw.bytes.items + node->raw_at;
    }
    size_t size = encoder->most_bytes + text_length(&encoder->raw);
    if (size > INT_MAX || !array_resize(&json->bytes, size))
        return false;
    bool printed = cJSON_PrintPreallocated(&nodes[0].json, json->bytes.items, (int)size, false);
    text_truncate(json, printed ? strlen(json->bytes.items) : 0);
    return printed;
}

bool summary_encode(const struct summary *summary, struct text *json)
{
    struct encoder encoder = {0};
    array_reserve(&encoder.nodes,
                  NODES_EACH * (summary->contexts.count + summary->paths.count + 1));
    size_t root = add_node(&encoder, 0, NULL, cJSON_Object);
    add_number(&encoder, root, "format", SUMMARY_FORMAT);
    add_fields(&encoder, root, &summary_layout, (const char *)summary);

    text_truncate(json, 0);
    json->failed = encoder.failed || encoder.raw.failed || !print_nodes(&encoder, json);
    array_free(&encoder.nodes);
    text_free(&encoder.raw);
    return !json->failed;
}
