/* The page's table of scopes and functions. */
#include "viewer/export/html/html.h"

#include "protocol/report/notable.h"
#include "viewer/base/or_die.h"
#include "viewer/model/live/row_search.h"
#include "viewer/model/names.h"

#include <math.h>

#define LEAST_FUNCTION_PERCENT 0.5
#define MINOR_PERCENT 10 /* of the work: such a row starts folded */

/* The style sheet leaves out the later classes as the page narrows. */
static const struct shown_column {
    enum column_id id;
    const char *class;
} shown_columns[] = {
    {COLUMN_FRAME, "always"},     {COLUMN_WORK_SHARE_BEST, "always bar"},
    {COLUMN_HALF_CUT, "always"},  {COLUMN_FRAME_SELF, "tablet"},
    {COLUMN_COUNT, "tablet"},     {COLUMN_AVG, "tablet"},
    {COLUMN_P99, "desk"},         {COLUMN_MAX, "desk"},
    {COLUMN_SUSPENDED, "tablet"},
};

static void write_titles(const struct figures *figures, struct text *out)
{
    text_add(out, "<thead><tr><th>scope</th>");
    for (size_t i = 0; i < COUNT_OF(shown_columns); i++) {
        enum column_id id = table_column_shown(figures, shown_columns[i].id);
        if (!table_has_column(figures, id))
            continue;
        text_addf(
            out, "<th class=\"%s\">%s</th>", shown_columns[i].class,
            table_column_title(figures, id == COLUMN_WORK_SHARE_BEST ? COLUMN_WORK_SHARE : id));
    }
    text_add(out, table_has_threads(figures) ? "<th class=\"desk words\">threads</th>" : "");
    text_add(out, "</tr></thead>\n");
}

static void write_name(const struct report_entry *entry, const struct row *row, bool has_children,
                       struct text *out)
{
    struct text path = {0};
    bool is_path = entry->figures.request.tree == TREE_FLAT && !row_is_estimate(row);
    text_add(out, "<th");
    const struct summary_path *site = row_site(&entry->figures, row);
    if (site) {
        text_add(out, " title=\"");
        html_add_name(out, site->file);
        text_addf(out, ":%u\"", site->line);
    }
    text_add(out, has_children ? "><button aria-expanded=\"true\">" : ">");
    text_add(out, row_is_estimate(row) ? "~" : "");
    html_add_name(out, is_path ? row_path_string(&entry->figures, row, &path) : row->name);
    text_addf(out, "%s%s</th>", row_remark(row), has_children ? "</button>" : "");
    text_free(&path);
}

static void write_cells(const struct figures *figures, const struct row *row, struct text *out)
{
    /* What another thread computes in no scope is no part of a loop's work. */
    bool is_work = !row->idle && (row->path != NO_INDEX || row->loop == NO_INDEX);
    struct text cell = {0};
    for (size_t i = 0; i < COUNT_OF(shown_columns); i++) {
        enum column_id id = table_column_shown(figures, shown_columns[i].id);
        if (!table_has_column(figures, id))
            continue;
        double value = column_value(id, &row->in[SPAN_RUN]);
        bool is_share = id == COLUMN_WORK_SHARE_BEST;
        text_addf(out, "<td class=\"%s\"", shown_columns[i].class);
        if (is_share && is_work && isfinite(value))
            text_addf(out, " style=\"--w:%.1f%%\"", value);
        text_add(out, ">");
        if (!is_share || is_work)
            column_write(id, &row->in[SPAN_RUN], &cell);
        html_move_text(out, &cell);
        text_add(out, "</td>");
    }
    if (table_has_threads(figures)) {
        text_add(out, "<td class=\"desk words\">");
        table_write_threads(figures, row, &cell);
        html_move_text(out, &cell);
        text_add(out, "</td>");
    }
}

void html_write_tree(const struct report_entry *entry, struct text *out)
{
    const struct figures *figures = &entry->figures;
    /* The share that the page shows is that of the work. */
    bool by_share = entry->text.sort == table_column_shown(figures, COLUMN_SHARE);
    enum column_id sort = by_share ? COLUMN_WORK_SHARE_BEST : entry->text.sort;
    row_order order = {0};
    row_list list = {0};
    or_die(column_sort_for_table(figures, sort, &order) &&
           notable_rows(figures, &order, LEAST_FUNCTION_PERCENT, &list));
    bool has_estimates = false;
    if (list.count) {
        text_add(out, "<h2>Scopes</h2>\n<table class=\"tree\">\n");
        write_titles(figures, out);
    }
    for (size_t i = 0; i < list.count; i++) {
        const struct listed_row *listed = &list.items[i];
        const struct row *row = listed->row;
        has_estimates |= row_is_estimate(row);
        text_addf(out, "<tr class=\"%s%s\" style=\"--d:%u\">",
                  row_is_estimate(row) ? "estimate"
                  : row->idle          ? "idle"
                                       : "scope",
                  row->in[SPAN_RUN].work_percent_best < MINOR_PERCENT ? " minor" : "",
                  listed->depth);
        write_name(entry, row, i + 1 < list.count && listed[1].depth > listed->depth, out);
        write_cells(figures, row, out);
        text_add(out, "</tr>\n");
    }
    if (list.count)
        text_addf(out,
                  "</table>\n<p class=\"note\">%s is %s if that row were %g times as fast.%s</p>\n",
                  columns[table_column_shown(figures, COLUMN_HALF_CUT)].title,
                  table_column_shown(figures, COLUMN_HALF_CUT) == COLUMN_HALF_CUT
                      ? "the uncapped frame rate"
                      : "how much faster all the work would be",
                  figures->request.speedup,
                  has_estimates ? " ~ marks estimates from sampled call stacks." : "");
    array_free(&order);
    array_free(&list);
}
