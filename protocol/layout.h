/* One description of a summary's members. It drives encoding, decoding, freeing and adding up. */
#pragma once

#include "protocol/summary.h"

enum field_type {
    FIELD_BOOL,
    FIELD_U32,
    FIELD_U64,
    FIELD_SUM,   /* a double that holds a whole number, which may pass 2^64 */
    FIELD_INDEX, /* a uint32_t whose empty value is NO_INDEX */
    FIELD_REAL,  /* a double whose empty value is NaN */
    FIELD_STRING,
    FIELD_HISTOGRAM,
    FIELD_SINGLES, /* packed, and so a string that may be longer than a name */
    FIELD_RECORD,  /* a struct, described by `layout` */
    FIELD_LIST,    /* an ARRAY of them */
    FIELD_LOSSES,
};

/* How two counters become one. */
enum combine {
    COMBINE_ADD,
    COMBINE_MIN,
    COMBINE_MAX,
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    bool required; /* the others are left out when they are empty */
    bool rare;     /* but of lists, only these are */
    const struct layout *layout;
    enum combine combine; /* in context_counters and frame_counters */
};

enum layout_form {
    FORM_OBJECT,
    FORM_TUPLE, /* an array, in the order of the fields, without the empty ones at its end */
    FORM_BARE,  /* the value of its only field */
};

struct layout {
    enum layout_form form;
    size_t size;
    const struct field *fields;
    size_t field_count;
};

/* How any ARRAY lies in memory. Copy it in and out with memcpy. */
typedef ARRAY(char) any_array;

extern const struct layout summary_layout;
