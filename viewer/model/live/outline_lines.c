/* Which of the sorted rows are listed: those that a filter matches, or that no fold hides.
 *
 * Until the user expands all, three kinds of row are left out too:
 * - minor functions, since samples bring up to a thousand;
 * - a function that only passes its time on to one callee, as those near main do;
 * - in a long tree sorted by share, tiny scopes, which would push heavy ones off the screen.
 * The whole run decides, since it holds still. The latest window has few samples, so it counts
 * only above a higher limit.
 */
#include "viewer/base/or_die.h"
#include "viewer/model/live/outline.h"
#include "viewer/model/live/row_search.h"

#include <math.h>

/* A row with only functions under it is unfolded if it has this part of all the work. */
static const double least_open[SPAN_COUNT] = {[SPAN_RUN] = 0.08, [SPAN_RECENT] = 0.25};
/* A function is minor unless it has this part of all the work, or of its scope's self time. */
static const double least_of_work[SPAN_COUNT] = {[SPAN_RUN] = 0.02, [SPAN_RECENT] = 0.1};
static const double least_of_scope[SPAN_COUNT] = {[SPAN_RUN] = 0.05, [SPAN_RECENT] = 0.25};
static const double least_passed_on = 0.9;   /* of a function's time, to its one listed callee */
static const double least_of_parent = 0.005; /* a scope with less is tiny */
static const double most_left_out = 0.02;    /* of the parent, for its tiny scopes together */

enum {
    LONG_TREE = 30, /* paths */
    LEAST_LEFT_OUT = 3,
};

/* What is worked out for each row. */
struct mark {
    bool listed, matches, folded;
    bool minor;
    bool selected;   /* or above the selected row */
    bool has_scopes; /* under it */
    bool passes_on;
    uint32_t children; /* that are not minor */
    uint32_t scope;    /* the row of row_scope */
    uint32_t depth;
    uint32_t tiny, left_out; /* of the scopes under it */
    double tiny_part;        /* their part of its time */
};

struct lister {
    const struct outline *outline;
    const struct figures *figures;
    struct mark *marks; /* by row */
    double work_ms[SPAN_COUNT];
};

static void mark_matches(const struct lister *lister, struct filter *filter)
{
    struct text path = {0};
    for (size_t i = lister->figures->rows.count; i--;) {
        const struct row *row = &lister->figures->rows.items[i];
        struct mark *mark = &lister->marks[i];
        text_truncate(&path, 0);
        figures_row_path_write(lister->figures, row, &path);
        mark->matches = filter_matches(filter, text_string(&path));
        mark->listed |= mark->matches;
        if (mark->listed && row->parent != NO_INDEX && !lister->outline->flat) {
            lister->marks[row->parent].listed = true;
            lister->marks[row->parent].children++;
        }
    }
    text_free(&path);
}

/* A scope with others under it is always open, so there only the part of all the work counts. */
static bool is_minor(const struct lister *lister, const struct row *row, uint32_t scope_index)
{
    const struct row *scope = &lister->figures->rows.items[scope_index];
    bool is_leaf = !lister->marks[scope_index].has_scopes;
    for (enum span span = 0; span < SPAN_COUNT; span++) {
        const struct row_figures *own = &row->in[span], *whole = &scope->in[span];
        double ms = lister->outline->flat ? own->self_ms : own->total_ms;
        double scope_ms = scope->kind == ROW_THREAD ? whole->total_ms : whole->self_ms;
        if ((is_leaf && ms > least_of_scope[span] * scope_ms) ||
            ms > least_of_work[span] * lister->work_ms[span])
            return false;
    }
    return true;
}

/* In the span where it is larger; 1 for a function, an idle scope or a row at the top. */
static double part_of_parent(const struct row *row)
{
    if (row->kind != ROW_SCOPE || row->idle || row->parent == NO_INDEX)
        return 1;
    return fmax(row->in[SPAN_RUN].share_percent, row->in[SPAN_RECENT].share_percent) / 100;
}

static void leave_out_tiny_scopes(struct lister *lister)
{
    const struct figures *figures = lister->figures;
    ARRAY_FOR_EACH (row, &figures->rows) {
        if (part_of_parent(row) < least_of_parent) {
            lister->marks[row->parent].tiny++;
            lister->marks[row->parent].tiny_part += part_of_parent(row);
        }
    }
    for (size_t i = 0; i < figures->rows.count; i++) {
        const struct row *row = &figures->rows.items[i];
        if (!(part_of_parent(row) < least_of_parent) || lister->marks[i].selected)
            continue;
        struct mark *above = &lister->marks[row->parent];
        lister->marks[i].minor = above->tiny >= LEAST_LEFT_OUT &&
                                 above->tiny_part < most_left_out &&
                                 !map_find(&lister->outline->choices, row_parent(figures, row)->id);
        above->left_out += lister->marks[i].minor;
    }
}

/* Sets each row's scope and has_scopes, and sums the work. */
static void survey_rows(struct lister *lister)
{
    const struct row *rows = lister->figures->rows.items;
    struct mark *marks = lister->marks;
    for (uint32_t i = 0; i < lister->figures->rows.count; i++) {
        const struct row *row = &rows[i];
        if (row->kind == ROW_SCOPE && row->parent != NO_INDEX)
            marks[row->parent].has_scopes = true;
        marks[i].scope = row->kind == ROW_FUNCTION ? marks[row->parent].scope : i;
        for (enum span span = 0; span < SPAN_COUNT && !row->idle && marks[i].scope == i; span++)
            lister->work_ms[span] +=
                row->kind == ROW_THREAD ? row->in[span].total_ms : row->in[span].self_ms;
    }
}

static void mark_minor_functions(struct lister *lister, uint64_t selected_id)
{
    const struct row *rows = lister->figures->rows.items;
    struct mark *marks = lister->marks;
    bool prunes = lister->outline->folding != FOLD_NONE;
    for (size_t i = lister->figures->rows.count; i--;) {
        const struct row *row = &rows[i];
        marks[i].selected |= row->id == selected_id;
        marks[i].minor = prunes && row->kind == ROW_FUNCTION && !marks[i].selected &&
                         (lister->outline->flat || !marks[i].children) &&
                         is_minor(lister, row, marks[i].scope);
        if (row->parent == NO_INDEX || marks[i].minor)
            continue;
        struct mark *above = &marks[row->parent];
        const struct row *parent = &rows[row->parent];
        above->selected |= marks[i].selected && !lister->outline->flat;
        above->passes_on =
            !above->children++ && prunes && parent->kind == ROW_FUNCTION &&
            parent->id != selected_id &&
            row->in[SPAN_RUN].total_ms >= least_passed_on * parent->in[SPAN_RUN].total_ms;
    }
}

static bool is_folded(const struct lister *lister, uint32_t index)
{
    const struct row *row = &lister->figures->rows.items[index];
    const struct outline *outline = lister->outline;
    if (outline->folding != FOLD_MINOR || lister->marks[index].has_scopes ||
        map_find(&outline->choices, row->id))
        return outline_is_folded(outline, row->id);
    for (enum span span = 0; span < SPAN_COUNT && !row->idle; span++)
        if (row->in[span].total_ms > least_open[span] * lister->work_ms[span])
            return false;
    return true;
}

static void mark_unfolded(const struct lister *lister)
{
    bool flat = lister->outline->flat;
    for (uint32_t i = 0; i < lister->figures->rows.count; i++) {
        struct mark *mark = &lister->marks[i];
        uint32_t parent = lister->figures->rows.items[i].parent;
        const struct mark *above = flat || parent == NO_INDEX ? NULL : &lister->marks[parent];
        mark->passes_on &= !flat;
        mark->listed = mark->matches =
            !mark->minor && (!above || (above->listed && !above->folded));
        mark->folded = !flat && mark->children && !mark->passes_on && is_folded(lister, i);
    }
}

void outline_list(struct outline *outline, const struct figures *figures, struct filter *filter,
                  uint64_t selected_id)
{
    struct lister lister = {
        outline, figures, or_die(calloc(figures->rows.count + 1, sizeof *lister.marks)), {0}};
    outline->filtered = filter_is_set(filter);
    if (outline->filtered) {
        mark_matches(&lister, filter);
    } else {
        survey_rows(&lister);
        mark_minor_functions(&lister, selected_id);
        if (outline->by_share && outline->folding == FOLD_MINOR &&
            figures->summary->paths.count > LONG_TREE)
            leave_out_tiny_scopes(&lister);
        mark_unfolded(&lister);
    }

    outline->lines.count = 0;
    ARRAY_FOR_EACH (ranked, &outline->order) {
        struct mark *mark = &lister.marks[ranked->index];
        uint32_t parent = outline->flat ? NO_INDEX : figures->rows.items[ranked->index].parent;
        bool skips = parent != NO_INDEX && lister.marks[parent].passes_on;
        mark->depth = parent == NO_INDEX ? 0 : lister.marks[parent].depth + !skips;
        if (mark->listed && !mark->passes_on)
            *or_die(array_push(&outline->lines)) =
                (struct outline_line){ranked->index, mark->depth, mark->left_out, mark->children,
                                      mark->folded,  skips,       mark->matches};
    }
    free(lister.marks);
}

bool outline_is_folded(const struct outline *outline, uint64_t id)
{
    const uint64_t *choice = map_find(&outline->choices, id);
    return choice ? *choice : outline->folding == FOLD_ALL;
}

void outline_fold(struct outline *outline, uint64_t id, bool folded)
{
    or_die(map_put(&outline->choices, id, folded));
}

void outline_fold_all(struct outline *outline, bool folded)
{
    outline->folding = folded ? FOLD_ALL : FOLD_NONE;
    map_free(&outline->choices);
}
