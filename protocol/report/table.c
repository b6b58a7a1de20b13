/* One process as plain text: its heading and its tree. findings.c writes what follows. */
#include "protocol/report/table.h"

#include "protocol/report/table_layout.h"

#include <sys/param.h>

enum {
    MAX_INDENT = 32,
    RECENT = COLUMN_END, /* added to a column's id, the key of its latest window */
};

static void write_loop(const struct summary *summary, uint32_t thread, struct text *out)
{
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    text_add_printable(out, summary->threads.items[thread].name);
    text_add(out, ": ");
    decimal_write(loop.frames, 0, loop.frames == 1 ? " frame, " : " frames, ", out);
    unit_write(UNIT_FPS, loop.fps, out);
    text_add(out, " fps");
    if (loop.capped && loop.work_ms > 0) {
        text_add(out, ", ");
        unit_write(UNIT_FPS, loop.uncapped_fps, out);
        text_add(out, " uncapped");
    }
    const struct {
        const char *label;
        double ms;
    } times[] = {{"   work ", loop.work_ms},
                 {" of ", loop.frame_ms},
                 {"   p99 ", loop.p99_ms},
                 {"   worst ", loop.worst_ms}};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        text_add(out, times[i].label);
        duration_write(times[i].ms, out);
    }
    text_add(out, "\n");
}

static void write_heading(const struct summary *summary, const char *state, struct text *out)
{
    text_add_printable(out, summary->name);
    text_addf(out, " %u on ", summary->pid);
    text_add_printable(out, summary->host);
    if (*summary->build) {
        text_add(out, "   build ");
        text_add_printable(out, summary->build);
    }
    text_add(out, "   up ");
    duration_write((double)summary->uptime_ns / 1e6, out);
    text_addf(out, "   %s%s", state, summary->paused ? ", paused" : "");
    if (summary->cost_ns[SPAN_RUN] && summary->uptime_ns) {
        text_add(out, "   profiling cost ");
        decimal_write(cost_percent(summary, SPAN_RUN), 2, "% of a core", out);
        text_add(out, cost_omissions(summary));
    }
    text_add(out, "\n");
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (summary->threads.items[i].frames[SPAN_RUN].work.count)
            write_loop(summary, i, out);
}

static void add_column(struct text_table *table, int key, int rank)
{
    ARRAY_FOR_EACH (column, &table->layout.columns)
        if (column->key == key)
            return;
    struct table_column column = {key, .align = key ? ALIGN_RIGHT : ALIGN_LEFT, .rank = rank};
    text_table_add_column(table, column, columns[key % RECENT].title);
}

static void add_columns(struct text_table *table, bool frames, enum column_id sort)
{
    add_column(table, COLUMN_NAME, 0);
    for (enum column_id id = COLUMN_NAME; id < COLUMN_END; id++) {
        const struct column *column = &columns[id];
        bool replaced = !frames && column->frameless && column->frameless != COLUMN_END;
        if (column->text)
            add_column(table, (int)(replaced ? column->frameless : id), MAX(column->text, 0));
    }
    if (sort != COLUMN_HALF_CUT)
        add_column(table, (int)sort, 0);
    add_column(table, RECENT + COLUMN_AVG, RECENT + 1);
    add_column(table, RECENT + COLUMN_SHARE, RECENT);
    table->layout.sort = (int)sort;
}

static void add_row(struct text_table *table, const struct row *row)
{
    size_t start = text_length(&table->text);
    text_add_spaces(&table->text, 2 * (size_t)MIN(row->depth, MAX_INDENT));
    text_add_printable(&table->text, row->name);
    text_add(&table->text, row->idle ? " (idle)" : "");
    if (text_width(text_string(&table->text) + start) > TEXT_TABLE_WIDEST)
        text_add(&table->text, "\n");
    text_table_end_cell(table);
    for (size_t i = 1; i < table->layout.columns.count; i++) {
        int key = table->layout.columns.items[i].key;
        start = text_length(&table->text);
        column_write(key % RECENT, &row->in[key < RECENT ? SPAN_RUN : SPAN_RECENT], &table->text);
        if (text_length(&table->text) == start)
            text_add(&table->text, "-");
        text_table_end_cell(table);
    }
}

static void write_span_titles(const struct table_layout *layout, struct text *out)
{
    int name = 0, run = 0, recent = 0;
    ARRAY_FOR_EACH (column, &layout->columns) {
        int *sum = column->key == COLUMN_NAME ? &name : column->key < RECENT ? &run : &recent;
        *sum += column->width ? column->width + layout->gap : 0;
    }
    text_addf(out, "\n%*s%-*s%*s\n", name, "", recent ? run - layout->gap : 0,
              "whole run, times in ms", recent, recent ? "recent" : "");
}

static void write_tree(const struct figures *figures, enum column_id sort, int width,
                       struct text *out)
{
    struct text_table table = {0};
    row_order order = {0};
    add_columns(&table, headline_loop(figures->summary) != NO_INDEX, sort);
    if (column_sort_tree(figures, sort, SPAN_RUN, &order)) {
        ARRAY_FOR_EACH (row, &order)
            add_row(&table, &figures->rows.items[*row]);
    } else {
        table.text.failed = true;
    }
    text_table_fit(&table, width);
    write_span_titles(&table.layout, out);
    for (size_t row = 0; row <= order.count; row++)
        text_table_write_row(&table, row, 0, out);
    array_free(&order);
    text_table_free(&table);
}

void table_write(const struct figures *figures, const char *state, enum column_id sort, int width,
                 struct text *out)
{
    write_heading(figures->summary, state, out);
    if (figures->rows.count)
        write_tree(figures, sort, width, out);
    findings_write(figures->summary, out);
}
