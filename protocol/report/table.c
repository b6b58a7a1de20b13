/* One process as plain text. Here are its tables; heading.c and findings.c write the rest. */
#include "protocol/report/table.h"

#include "protocol/report/findings.h"
#include "protocol/report/heading.h"
#include "protocol/report/table_layout.h"

#include <sys/param.h>

enum {
    MAX_INDENT = 32,
    SHOWN_SHARED = 5,
    RECENT = COLUMN_END,  /* added to a column's id, the key of its latest window */
    THREADS = 2 * RECENT, /* the key of the last column */
    THREADS_RANK = 2,
};

static void add_column(struct text_table *table, int key, int rank, bool requests)
{
    ARRAY_FOR_EACH (column, &table->layout.columns)
        if (column->key == key)
            return;
    struct table_column column = {key, .align = key % THREADS ? ALIGN_RIGHT : ALIGN_LEFT,
                                  .rank = rank};
    const char *title = requests && key == COLUMN_FRAME ? "per req" : columns[key % RECENT].title;
    text_table_add_column(table, column, key == THREADS ? "threads" : title);
}

static bool has_several_threads(const struct summary *summary)
{
    ARRAY_FOR_EACH (context, &summary->contexts)
        if (context->thread != summary->contexts.items[0].thread)
            return true;
    return false;
}

static void add_columns(struct text_table *table, const struct figures *figures,
                        enum column_id sort)
{
    uint32_t headline = headline_loop(figures->summary);
    bool requests = loop_is_requests(figures->summary, headline);
    /* A half-cut rate is one thread's, and so would mislead beside the summed one. */
    bool summed =
        requests || (headline != NO_INDEX && figures->summary->threads.items[headline].members > 1);
    enum column_id share = figures->request.tree == TREE_FLAT ? COLUMN_ROOT_SHARE : COLUMN_SHARE;
    add_column(table, COLUMN_NAME, 0, requests);
    for (enum column_id id = COLUMN_NAME; id < COLUMN_END; id++) {
        const struct column *column = &columns[id];
        bool replaced = headline == NO_INDEX ? column->frameless && column->frameless != COLUMN_END
                                             : summed && id == COLUMN_HALF_CUT;
        enum column_id shown = replaced ? column->frameless : id == COLUMN_SHARE ? share : id;
        if (column->text)
            add_column(table, (int)shown, MAX(column->text, 0), requests);
    }
    if (sort != COLUMN_HALF_CUT)
        add_column(table, (int)sort, 0, requests);
    add_column(table, RECENT + COLUMN_AVG, RECENT + 1, requests);
    add_column(table, RECENT + (int)share, RECENT, requests);
    if (has_several_threads(figures->summary))
        add_column(table, THREADS, THREADS_RANK, requests);
    table->layout.sort = (int)sort;
}

static void write_name(const struct figures *figures, const struct row *row, struct text *out)
{
    if (figures->request.tree == TREE_FLAT) {
        struct text path = {0};
        figures_row_path_write(figures, row, &path);
        text_add_printable(out, text_string(&path));
        out->failed |= path.failed;
        text_free(&path);
    } else {
        text_add_spaces(out, 2 * (size_t)MIN(row->depth, MAX_INDENT));
        text_add_printable(out, row->name);
    }
    text_add(out, row->idle ? " (idle)" : "");
}

static void write_threads(const struct figures *figures, const struct row *row, struct text *out)
{
    figures_row_threads_write(figures, row, SPAN_RUN, out);
    if (!row->in_headline)
        text_add(out, loop_is_requests(figures->summary, row->loop) ? " (per request)"
                                                                    : " (own frames)");
}

static void add_row(struct text_table *table, const struct figures *figures, const struct row *row)
{
    size_t start = text_length(&table->text);
    write_name(figures, row, &table->text);
    if (text_width(text_string(&table->text) + start) > TEXT_TABLE_WIDEST)
        text_add(&table->text, "\n");
    text_table_end_cell(table);
    for (size_t i = 1; i < table->layout.columns.count; i++) {
        int key = table->layout.columns.items[i].key;
        start = text_length(&table->text);
        if (key == THREADS)
            write_threads(figures, row, &table->text);
        else
            column_write(key % RECENT, &row->in[key < RECENT ? SPAN_RUN : SPAN_RECENT],
                         &table->text);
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

static void write_rows(const struct figures *figures, const row_order *order, enum column_id sort,
                       int width, struct text *out)
{
    struct text_table table = {0};
    add_columns(&table, figures, sort);
    ARRAY_FOR_EACH (row, order)
        add_row(&table, figures, &figures->rows.items[*row]);
    text_table_fit(&table, width);
    write_span_titles(&table.layout, figures->summary->skipped_ns ? "this part" : "whole run", out);
    for (size_t row = 0; row <= order->count; row++)
        text_table_write_row(&table, row, 0, out);
    text_table_free(&table);
}

/* No row of the tree has the whole gain of a job that runs under several parents. */
static void write_shared(const struct figures *tree, int width, struct text *out)
{
    struct figures flat = {0};
    struct figures_request request = {TREE_FLAT, tree->request.thread, tree->request.speedup,
                                      false};
    row_order order = {0};
    out->failed |= !figures_compute(&flat, tree->summary, request) ||
                   !column_sort_rows(&flat, COLUMN_HALF_CUT, SPAN_RUN, &order);
    size_t count = 0;
    for (size_t i = 0; i < order.count && count < SHOWN_SHARED && !out->failed; i++)
        if (flat.rows.items[order.items[i]].path_count > 1)
            order.items[count++] = order.items[i];
    order.count = count;
    if (count) {
        text_add(out, "\nScopes that run under several parents, the largest gain first\n");
        write_rows(&flat, &order, COLUMN_HALF_CUT, width, out);
    }
    array_free(&order);
    figures_free(&flat);
}

void table_write(const struct figures *figures, const char *state, enum column_id sort, int width,
                 struct text *out)
{
    heading_write(figures->summary, state, out);
    row_order order = {0};
    out->failed |= !column_sort_rows(figures, sort, SPAN_RUN, &order);
    if (order.count && !out->failed) {
        text_add(out, "\n");
        write_rows(figures, &order, sort, width, out);
    }
    array_free(&order);
    if (figures->request.tree == TREE_PATHS && has_several_threads(figures->summary) &&
        summary_may_share_scopes(figures->summary))
        write_shared(figures, width, out);
    findings_write(figures->summary, out);
}
