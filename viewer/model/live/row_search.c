/* Ways to find a row among a summary's figures. */
#include "viewer/model/live/row_search.h"

#include "protocol/wait_name.h"

#include <math.h>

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

static bool is_work_of(const struct row *row, enum span span, uint32_t loop)
{
    double share = row->in[span].work_percent_best;
    /* While no frame ends, as in a stall, no row has a share. */
    bool counts = share > 0 || (isnan(share) && loop != NO_INDEX && row->path != NO_INDEX);
    return counts && !row->idle && (row->loop == NO_INDEX || row->loop == loop);
}

/* Without what was in no frame, as loading is. */
static double self_ms_of(const struct figures *figures, const struct row *row, enum span span)
{
    const struct row_figures *in = &row->in[span];
    return isnan(in->frame_self_ms)
               ? in->self_ms
               : in->frame_self_ms *
                     (double)figures->summary->threads.items[row->loop].frames[span].work.count;
}

/* That row lies at the top of the scope's functions, or just below. */
static double withheld_ms(const struct figures *figures, const struct row *row, enum span span,
                          int levels)
{
    const struct row *rows = figures->rows.items;
    double ms = 0;
    for (uint32_t i = row->first_child; levels && i != NO_INDEX && row_is_estimate(&rows[i]);
         i = rows[i].next_sibling)
        ms += strcmp(rows[i].name, IN_STEP_NAME) == 0
                  ? self_ms_of(figures, &rows[i], span)
                  : withheld_ms(figures, &rows[i], span, levels - 1);
    return ms;
}

/* They do not if much is withheld, or if all its samples fell outside the frames. */
static bool functions_share_it_out(const struct figures *figures, const struct row *scope,
                                   enum span span)
{
    const struct row *rows = figures->rows.items;
    for (uint32_t i = scope->first_child; i != NO_INDEX && row_is_estimate(&rows[i]);
         i = rows[i].next_sibling)
        if (rows[i].in[span].frame_ms != 0)
            return !(withheld_ms(figures, scope, span, 2) > self_ms_of(figures, scope, span) / 4);
    return false;
}

struct heaviest_rows rows_heaviest(const struct figures *figures, enum span span, uint32_t loop,
                                   uint64_t former_id)
{
    struct heaviest_rows heaviest = {0};
    double most_ms = 0;
    ARRAY_FOR_EACH (row, &figures->rows) {
        double ms = self_ms_of(figures, row, span) *
                    (row->id == former_id && span == SPAN_RECENT ? 1.1 : 1);
        if (!(ms > most_ms) || !is_work_of(row, span, loop) ||
            (!row_is_estimate(row) && functions_share_it_out(figures, row, span)))
            continue;
        if (!row_is_wait(figures, row)) {
            heaviest.work = row;
            most_ms = ms;
        } else if (!heaviest.wait || ms > self_ms_of(figures, heaviest.wait, span)) {
            heaviest.wait = row;
        }
    }
    if (heaviest.wait && self_ms_of(figures, heaviest.wait, span) <= most_ms)
        heaviest.wait = NULL;
    return heaviest;
}
