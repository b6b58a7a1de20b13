/* Finds a row among a summary's figures, and says what kind it is. */
#include "viewer/model/live/row_search.h"

#include "protocol/wait_name.h"

const struct row *row_find(const struct figures *figures, uint64_t id)
{
    ARRAY_FOR_EACH (row, &figures->rows)
        if (row->id == id)
            return row;
    return NULL;
}

const struct row *row_scope(const struct figures *figures, const struct row *row)
{
    while (row->kind == ROW_FUNCTION)
        row = row_parent(figures, row);
    return row;
}

const struct summary_path *row_site(const struct figures *figures, const struct row *row)
{
    const struct summary_path *paths = figures->summary->paths.items;
    return !row_is_estimate(row) && paths[row->path].file ? &paths[row->path] : NULL;
}

bool row_has_functions(const struct figures *figures, const struct row *row)
{
    /* Functions come first among the children. */
    return row->first_child != NO_INDEX && row_is_estimate(&figures->rows.items[row->first_child]);
}

/* The C library's inner functions have no names without its debug file, so they go by their
 * caller's. Whatever it does under a pthread call for long is to wait. */
bool row_is_wait(const struct figures *figures, const struct row *row)
{
    const struct row *named = row;
    while (named->kind == ROW_FUNCTION &&
           (text_starts_with(named->name, "libc.so") || strcmp(named->name, "syscall") == 0))
        named = row_parent(figures, named);
    return name_is_wait(named->name) || (named != row && text_starts_with(named->name, "pthread_"));
}
