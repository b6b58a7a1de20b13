/* Paths as strings, and thread names as keys. */
#include "viewer/model/names.h"

#include "protocol/containers/map.h"
#include "viewer/base/or_die.h"

const char *path_string(const struct summary *summary, uint32_t path, struct text *buffer)
{
    text_truncate(buffer, 0);
    summary_path_write(summary, path, buffer);
    or_die(!buffer->failed);
    return text_string(buffer);
}

const char *row_path_string(const struct figures *figures, const struct row *row,
                            struct text *buffer)
{
    text_truncate(buffer, 0);
    figures_row_path_write(figures, row, buffer);
    or_die(!buffer->failed);
    return text_string(buffer);
}

uint64_t thread_name_key(const char *name)
{
    uint64_t key = 0;
    for (; *name; name++)
        if (!strchr("0123456789*", *name))
            key = hash_number(key, (unsigned char)*name);
    return key;
}
