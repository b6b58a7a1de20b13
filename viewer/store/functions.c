/* Stores the sampled functions of a run, and adds up those of several. */
#include "viewer/store/functions.h"

#include "protocol/containers/keyed.h"
#include "viewer/base/or_die.h"
#include "viewer/model/names.h"
#include "viewer/store/sql.h"

#include <math.h>

enum {
    MOST_FUNCTIONS = 400 /* of a run */
};

/* A scope, or a thread that has none. */
struct owner {
    struct function_totals totals;
    double sampled_ms;
};

struct owned_function {
    uint32_t owner; /* its row */
    const struct function_total *total;
};

typedef ARRAY(struct owner) owners; /* by row */

static void add_up_functions(const struct figures *figures, owners *all)
{
    for (size_t i = 0; i < figures->rows.count; i++)
        if (figures->rows.items[i].kind != ROW_FUNCTION)
            all->items[i].totals = function_totals_in_frames(figures, &figures->rows.items[i]);
    ARRAY_FOR_EACH (sample, &figures->summary->samples)
        if (sample->context)
            all->items[figures->row_of_context.items[sample->context - 1]].sampled_ms +=
                (double)sample->self_ns[SPAN_RUN] / 1e6;
}

/* Mere callers count for less, or a few deep stacks would take all the places. */
static int heaviest_first(const void *left, const void *right)
{
    const struct owned_function *a = left, *b = right;
    double a_ms = a->total->self_ms + a->total->total_ms / 10;
    double b_ms = b->total->self_ms + b->total->total_ms / 10;
    if (a_ms != b_ms)
        return a_ms < b_ms ? 1 : -1;
    return a->owner != b->owner ? (a->owner < b->owner ? -1 : 1)
                                : strcmp(a->total->name, b->total->name);
}

static void store_function(struct store *store, int64_t run, const struct figures *figures,
                           const struct owner *owner, struct owned_function function)
{
    const struct row *row = &figures->rows.items[function.owner];
    const struct function_total *total = function.total;
    struct text path = {0};
    if (row->kind == ROW_THREAD)
        text_addf(&path, "(no scope) %s", row->name);
    else
        path_string(figures->summary, row->path, &path);
    sql_run(store, "REPLACE INTO functions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", SQL_INT(run),
            SQL_TEXT(text_string(&path)), SQL_TEXT(total->name),
            SQL_REAL(fmin(100 * total->total_ms / owner->totals.self_ms, 100)),
            SQL_REAL(100 * total->self_ms / owner->totals.self_ms), SQL_REAL(total->total_ms),
            SQL_REAL(total->self_ms),
            SQL_REAL(row->kind == ROW_THREAD ? owner->totals.self_ms : owner->sampled_ms));
    text_free(&path);
}

void functions_store(struct store *store, int64_t run, const struct summary *summary)
{
    if (!summary->samples.count)
        return;
    struct figures figures = {0};
    owners all = {0};
    or_die(figures_compute(&figures, summary,
                           (struct figures_request){TREE_PATHS, NO_INDEX, HALF_CUT, true}) &&
           array_resize(&all, figures.rows.count));
    add_up_functions(&figures, &all);

    ARRAY(struct owned_function) functions = {0};
    for (uint32_t row = 0; row < all.count; row++)
        ARRAY_FOR_EACH (total, &all.items[row].totals.list)
            if (total->total_ms > 0)
                *or_die(array_push(&functions)) = (struct owned_function){row, total};
    array_sort(&functions, heaviest_first);
    sql_run(store, "DELETE FROM functions WHERE run = ?", SQL_INT(run));
    for (size_t i = 0; i < functions.count && i < MOST_FUNCTIONS; i++)
        store_function(store, run, &figures, &all.items[functions.items[i].owner],
                       functions.items[i]);

    array_free(&functions);
    ARRAY_FOR_EACH (owner, &all)
        function_totals_free(&owner->totals);
    array_free(&all);
    figures_free(&figures);
}

double functions_add_run(struct store *store, int64_t run, uint64_t path,
                         struct scope_functions *functions)
{
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT name, percent, self_percent, sampled_ms, totals.self_ms / totals.total_ms"
                  " FROM paths CROSS JOIN functions USING (path) CROSS JOIN scope_totals AS totals"
                  " WHERE id = ?2 AND functions.run = ?1 AND totals.run = ?1 AND path_id = ?2",
                  SQL_INT(run), SQL_INT(path));
    double sampled_ms = 0, self_part = NAN;
    while (sql_row(store, row)) {
        struct function_total *total = or_die(
            keyed_item(&functions->list, &functions->indexes, hash_text(0, sql_text(row, 0))));
        total->name = total->name ? total->name : or_die(strdup(sql_text(row, 0)));
        sampled_ms = sqlite3_column_double(row, 3);
        total->total_ms += sqlite3_column_double(row, 1) / 100 * sampled_ms;
        total->self_ms += sqlite3_column_double(row, 2) / 100 * sampled_ms;
        self_part = sqlite3_column_double(row, 4);
    }
    functions->sampled_ms += sampled_ms;
    return self_part;
}

void scope_functions_free(struct scope_functions *functions)
{
    ARRAY_FOR_EACH (total, &functions->list)
        free((char *)total->name);
    array_free(&functions->list);
    map_free(&functions->indexes);
}
