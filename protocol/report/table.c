/* One process as plain text: its heading and its tree. findings.c writes what follows. */
#include "protocol/report/table.h"

#include "protocol/report/findings.h"

#include <locale.h>

enum {
    MAX_NAME_WIDTH = 48, /* a wider name gets a line of its own */
    MAX_INDENT = 32,
    MAX_CELLS = 12,
};

struct cell {
    enum column_id column;
    enum span span;
    int width;
};

struct table {
    const struct figures *figures;
    struct cell cells[MAX_CELLS];
    size_t cell_count;
    int name_width;
    struct text scratch;
};

static void write_loop(const struct summary *summary, uint32_t thread, struct text *out)
{
    struct loop_figures loop = loop_figures(summary, thread, SPAN_RUN);
    text_add_printable(out, summary->threads.items[thread].name);
    text_addf(out, ": %.0f frame%s, ", loop.frames, text_plural(loop.frames));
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
    if (summary->cost_ns[SPAN_RUN] && summary->uptime_ns)
        text_addf(out, "   profiling cost %.2f%% of a core", cost_percent(summary, SPAN_RUN));
    text_add(out, "\n");
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (summary->threads.items[i].frames[SPAN_RUN].work.count)
            write_loop(summary, i, out);
}

static void add_cell(struct table *table, enum column_id column, enum span span)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (table->cells[i].column == column && table->cells[i].span == span)
            return;
    table->cells[table->cell_count++] =
        (struct cell){column, span, (int)strlen(columns[column].title)};
}

static void choose_cells(struct table *table, enum column_id sort)
{
    static const enum column_id always[] = {COLUMN_COUNT, COLUMN_TOTAL, COLUMN_SELF,
                                            COLUMN_SHARE, COLUMN_AVG,   COLUMN_MAX};
    bool frames = headline_loop(table->figures->summary) != NO_INDEX;
    for (size_t i = 0; i < COUNT_OF(always); i++)
        add_cell(table, always[i], SPAN_RUN);
    if (frames)
        add_cell(table, COLUMN_FRAME, SPAN_RUN);
    add_cell(table, frames ? COLUMN_HALF_CUT : COLUMN_SPEEDUP, SPAN_RUN);
    if (sort != COLUMN_NAME && sort != COLUMN_HALF_CUT)
        add_cell(table, sort, SPAN_RUN);
    add_cell(table, COLUMN_AVG, SPAN_RECENT);
    add_cell(table, COLUMN_SHARE, SPAN_RECENT);
}

/* These two leave their text in table->scratch, and return its width. */
static int format_name(struct table *table, const struct row *row)
{
    text_truncate(&table->scratch, 0);
    text_addf(&table->scratch, "%*s",
              row->depth < MAX_INDENT ? 2 * (int)row->depth : 2 * MAX_INDENT, "");
    text_add_printable(&table->scratch, row->name);
    text_add(&table->scratch, row->idle ? " (idle)" : "");
    return text_width(text_string(&table->scratch));
}

static int format_cell(struct table *table, const struct row *row, const struct cell *cell)
{
    text_truncate(&table->scratch, 0);
    column_write(cell->column, &row->in[cell->span], &table->scratch);
    if (!text_length(&table->scratch))
        text_add(&table->scratch, "-");
    return (int)text_length(&table->scratch);
}

static void fit_widths(struct table *table)
{
    table->name_width = (int)strlen(columns[COLUMN_NAME].title);
    ARRAY_FOR_EACH (row, &table->figures->rows) {
        int width = format_name(table, row);
        if (width > table->name_width && width <= MAX_NAME_WIDTH)
            table->name_width = width;
        for (struct cell *cell = table->cells; cell < table->cells + table->cell_count; cell++) {
            width = format_cell(table, row, cell);
            cell->width = width > cell->width ? width : cell->width;
        }
    }
}

static int table_width(const struct table *table)
{
    int width = table->name_width;
    for (size_t i = 0; i < table->cell_count; i++)
        width += 2 + table->cells[i].width;
    return width;
}

static void drop_cell(struct table *table, enum column_id column, enum span span)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->cell_count; i++)
        if (table->cells[i].column != column || table->cells[i].span != span)
            table->cells[kept++] = table->cells[i];
    table->cell_count = kept;
}

static void narrow_to(struct table *table, int width, enum column_id sort)
{
    static const struct cell spare[] = {
        {.column = COLUMN_AVG, .span = SPAN_RECENT}, {.column = COLUMN_SHARE, .span = SPAN_RECENT},
        {.column = COLUMN_SELF, .span = SPAN_RUN},   {.column = COLUMN_TOTAL, .span = SPAN_RUN},
        {.column = COLUMN_MAX, .span = SPAN_RUN},    {.column = COLUMN_COUNT, .span = SPAN_RUN},
    };
    for (size_t i = 0; i < COUNT_OF(spare) && table_width(table) > width; i++)
        if (spare[i].column != sort || spare[i].span != SPAN_RUN)
            drop_cell(table, spare[i].column, spare[i].span);
}

static void write_titles(const struct table *table, struct text *out)
{
    int widths[SPAN_COUNT] = {0};
    for (size_t i = 0; i < table->cell_count; i++)
        widths[table->cells[i].span] += 2 + table->cells[i].width;
    text_addf(out, "\n%*s%-*s%*s\n", table->name_width + 2, "",
              widths[SPAN_RECENT] ? widths[SPAN_RUN] - 2 : 0, "whole run, times in ms",
              widths[SPAN_RECENT], widths[SPAN_RECENT] ? "recent" : "");
    text_addf(out, "%-*s", table->name_width, columns[COLUMN_NAME].title);
    for (size_t i = 0; i < table->cell_count; i++)
        text_addf(out, "  %*s", table->cells[i].width, columns[table->cells[i].column].title);
    text_add(out, "\n");
}

static void write_row(struct table *table, const struct row *row, struct text *out)
{
    int width = format_name(table, row);
    text_add(out, text_string(&table->scratch));
    if (width > table->name_width) {
        text_add(out, "\n");
        width = 0;
    }
    text_addf(out, "%*s", table->name_width - width, "");
    for (size_t i = 0; i < table->cell_count; i++) {
        format_cell(table, row, &table->cells[i]);
        text_addf(out, "  %*s", table->cells[i].width, text_string(&table->scratch));
    }
    text_add(out, "\n");
}

static void write_tree(const struct figures *figures, enum column_id sort, int width,
                       struct text *out)
{
    struct table table = {.figures = figures};
    row_order order = {0};
    choose_cells(&table, sort);
    fit_widths(&table);
    if (width)
        narrow_to(&table, width, sort);
    write_titles(&table, out);
    if (column_sort_tree(figures, sort, SPAN_RUN, &order)) {
        ARRAY_FOR_EACH (row, &order)
            write_row(&table, &figures->rows.items[*row], out);
    } else {
        out->failed = true;
    }
    out->failed |= table.scratch.failed;
    array_free(&order);
    text_free(&table.scratch);
}

void table_write(const struct figures *figures, const char *state, enum column_id sort, int width,
                 struct text *out)
{
    /* Numbers have a point, whatever locale the caller is in. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(plain);

    write_heading(figures->summary, state, out);
    if (figures->rows.count)
        write_tree(figures, sort, width, out);
    findings_write(figures->summary, out);

    uselocale(callers);
    freelocale(plain);
}
