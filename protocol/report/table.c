/* One process as plain text. Here are its tables; heading.c and findings.c write the rest. */
#include "protocol/report/table.h"

#include "protocol/report/findings.h"
#include "protocol/report/heading.h"
#include "protocol/report/stand_in.h"
#include "protocol/report/table_layout.h"

#include <sys/param.h>

enum {
    MAX_INDENT = 32,
    SHOWN_SHARED = 5,
    LEAST_FUNCTION_PERCENT = 2,
    RECENT = COLUMN_END,  /* added to a column's id, the key of its latest window */
    THREADS = 2 * RECENT, /* the key of the last column */
    THREADS_RANK = 2,
};

const char *table_column_title(const struct figures *figures, enum column_id column)
{
    bool per_request = column == COLUMN_FRAME &&
                       loop_is_requests(figures->summary, headline_loop(figures->summary));
    return per_request ? "per req" : columns[column].title;
}

enum column_id table_column_shown(const struct figures *figures, enum column_id id)
{
    const struct summary *summary = figures->summary;
    const struct column *column = &columns[id];
    if (id == COLUMN_SHARE && figures->request.tree == TREE_FLAT)
        return COLUMN_ROOT_SHARE;
    if (!column->frameless || column->frameless == COLUMN_END)
        return id;
    uint32_t headline = headline_loop(summary);
    if (headline == NO_INDEX)
        return column->frameless;
    /* A half-cut rate is one thread's, and so would mislead beside the summed one. */
    return loop_is_pool(summary, headline) && id == COLUMN_HALF_CUT ? column->frameless : id;
}

bool table_has_column(const struct figures *figures, enum column_id id)
{
    if (id != COLUMN_SUSPENDED)
        return true;
    ARRAY_FOR_EACH (context, &figures->summary->contexts)
        if (context->in[SPAN_RUN].suspended_ns > 0)
            return true;
    return false;
}

bool table_has_threads(const struct figures *figures)
{
    const struct summary *summary = figures->summary;
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->thread != summary->contexts.items[0].thread)
            return true;
    ARRAY_FOR_EACH (row, &figures->rows)
        if (!row->in_headline)
            return true;
    return false;
}

static void add_column(struct text_table *table, const struct figures *figures, int key, int rank)
{
    ARRAY_FOR_EACH (column, &table->layout.columns)
        if (column->key == key)
            return;
    bool is_text = key == COLUMN_NAME || key == THREADS;
    struct table_column column = {key, .align = is_text ? ALIGN_LEFT : ALIGN_RIGHT, .rank = rank};
    text_table_add_column(table, column,
                          key == THREADS ? "threads" : table_column_title(figures, key % RECENT));
}

static void add_columns(struct text_table *table, const struct figures *figures,
                        enum column_id sort)
{
    add_column(table, figures, COLUMN_NAME, 0);
    for (enum column_id id = COLUMN_NAME; id < COLUMN_END; id++)
        if (columns[id].text && table_has_column(figures, id))
            add_column(table, figures, (int)table_column_shown(figures, id),
                       MAX(columns[id].text, 0));
    if (sort != COLUMN_HALF_CUT)
        add_column(table, figures, (int)sort, 0);
    add_column(table, figures, RECENT + COLUMN_AVG, RECENT + 1);
    add_column(table, figures, RECENT + (int)table_column_shown(figures, COLUMN_SHARE), RECENT);
    if (table_has_threads(figures))
        add_column(table, figures, THREADS, THREADS_RANK);
    table->layout.sort = (int)sort;
}

static void write_name(const struct figures *figures, const struct listed_row *listed,
                       struct text *out)
{
    const struct row *row = listed->row;
    text_add_spaces(out, 2 * (size_t)MIN(listed->depth, MAX_INDENT));
    text_add(out, row_is_estimate(row) ? "~" : "");
    if (figures->request.tree == TREE_FLAT && !row_is_estimate(row)) {
        struct text path = {0};
        figures_row_path_write(figures, row, &path);
        text_add_printable(out, text_string(&path));
        out->failed |= path.failed;
        text_free(&path);
    } else {
        text_add_printable(out, row->name);
    }
    text_add(out, row_remark(row));
}

void table_write_threads(const struct figures *figures, const struct row *row, struct text *out)
{
    figures_row_threads_write(figures, row, SPAN_RUN, out);
    if (row->in_headline)
        return;
    const struct summary_thread *loop = &figures->summary->threads.items[row->loop];
    text_add(out, loop->requests ? " (per request" : loop->fibers ? " (in " : " (own frames");
    text_add_printable(out, loop->fibers ? loop->name : "");
    text_add(out, ")");
}

static void add_row(struct text_table *table, const struct figures *figures,
                    const struct listed_row *listed)
{
    const struct row_figures in[] = {listed_row_figures(listed, SPAN_RUN),
                                     listed_row_figures(listed, SPAN_RECENT)};
    size_t start = text_length(&table->text);
    write_name(figures, listed, &table->text);
    if (text_width(text_string(&table->text) + start) > TEXT_TABLE_WIDEST)
        text_add(&table->text, "\n");
    text_table_end_cell(table);
    for (size_t i = 1; i < table->layout.columns.count; i++) {
        int key = table->layout.columns.items[i].key;
        start = text_length(&table->text);
        if (key == THREADS)
            table_write_threads(figures, listed->row, &table->text);
        else
            column_write(key % RECENT, &in[key < RECENT ? SPAN_RUN : SPAN_RECENT], &table->text);
        if (text_length(&table->text) == start)
            text_add(&table->text, "-");
        text_table_end_cell(table);
    }
}

static void write_span_titles(const struct table_layout *layout, const char *whole,
                              struct text *out)
{
    int name = 0, run = 0, recent = 0;
    ARRAY_FOR_EACH (column, &layout->columns) {
        int *sum = column->key == COLUMN_NAME ? &name : column->key < RECENT ? &run : &recent;
        *sum += column->width && column->key != THREADS ? column->width + layout->gap : 0;
    }
    text_addf(out, "%*s%-*s%*s\n", name, "", recent ? run - layout->gap : 0, whole, recent,
              recent ? "recent" : "");
}

static void write_rows(const struct figures *figures, const row_order *order,
                       const struct text_report *report, struct text *out)
{
    struct text_table table = {0};
    add_columns(&table, figures, report->sort);
    row_list list = {0};
    bool has_estimates = false;
    out->failed |= !notable_rows(figures, order, LEAST_FUNCTION_PERCENT, &list);
    ARRAY_FOR_EACH (listed, &list) {
        add_row(&table, figures, listed);
        has_estimates |= row_is_estimate(listed->row);
    }
    text_table_fit(&table, report->width);
    bool is_part = figures->summary->skipped_ns || report->cut_short;
    write_span_titles(&table.layout, is_part ? "this part" : "whole run", out);
    for (size_t row = 0; row <= list.count; row++)
        text_table_write_row(&table, row, 0, out);
    if (has_estimates)
        text_addf(out,
                  "~ marks estimates from sampled call stacks. Those under %d%% are left out.\n",
                  LEAST_FUNCTION_PERCENT);
    stand_ins_write(&list, out);
    array_free(&list);
    text_table_free(&table);
}

/* No row of the tree has the whole gain of a job that runs under several parents. */
static void write_shared(const struct figures *tree, struct text_report report, struct text *out)
{
    struct figures flat = {0};
    struct figures_request request = {TREE_FLAT, tree->request.thread, tree->request.speedup,
                                      false};
    row_order order = {0};
    out->failed |= !figures_compute(&flat, tree->summary, request) ||
                   !column_sort_rows(&flat, COLUMN_HALF_CUT, &order);
    size_t count = 0;
    for (size_t i = 0; i < order.count && count < SHOWN_SHARED && !out->failed; i++)
        if (flat.rows.items[order.items[i]].path_count > 1)
            order.items[count++] = order.items[i];
    order.count = count;
    if (count) {
        text_add(out, "\nScopes that run under several parents, the largest gain first\n");
        report.sort = COLUMN_HALF_CUT;
        write_rows(&flat, &order, &report, out);
    }
    array_free(&order);
    figures_free(&flat);
}

void table_write(const struct figures *figures, const struct text_report *report, struct text *out)
{
    heading_write(figures->summary, report->state, out);
    row_order order = {0};
    out->failed |= !column_sort_for_table(figures, report->sort, &order);
    if (order.count && !out->failed) {
        text_add(out, "\n");
        write_rows(figures, &order, report, out);
    }
    array_free(&order);
    if (figures->request.tree == TREE_PATHS && table_has_threads(figures) &&
        summary_may_share_scopes(figures->summary))
        write_shared(figures, *report, out);
    findings_write(figures->summary, report, out);
}
