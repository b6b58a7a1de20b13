/* The report as CSV: a line for each row of each process, under the names that the JSON has. */
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"
#include "viewer/export/report.h"
#include "viewer/model/names.h"

#include <math.h>

/* Quotes do not keep a spreadsheet from running a cell that starts like a formula; an apostrophe
 * before it does. */
static void add_string(struct text *line, const char *string)
{
    struct text printable = {0};
    text_add_printable(&printable, string);
    or_die(!printable.failed);
    const char *cursor = text_string(&printable);
    text_add(line, strspn(cursor + strspn(cursor, " "), "=+-@") ? "\"'" : "\"");
    for (; *cursor; cursor++) {
        if (*cursor == '"')
            text_add(line, "\"");
        text_add_bytes(line, cursor, 1);
    }
    text_add(line, "\",");
    text_free(&printable);
}

/* A script may go by position, so later columns follow both spans of the first ones. */
static const struct block {
    enum span span;
    enum column_id first, end;
} blocks[] = {
    {SPAN_RUN, COLUMN_NAME + 1, COLUMN_WORK_SHARE},
    {SPAN_RECENT, COLUMN_NAME + 1, COLUMN_WORK_SHARE},
    {SPAN_RUN, COLUMN_WORK_SHARE, COLUMN_END},
    {SPAN_RECENT, COLUMN_WORK_SHARE, COLUMN_END},
};

static void add_figures(struct text *line, const struct row *row)
{
    for (const struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++) {
        for (enum column_id column = block->first; column < block->end; column++) {
            double value = column_value(column, &row->in[block->span]);
            text_add(line, ",");
            if (isfinite(value))
                text_addf(line, "%.15g", value);
        }
    }
}

static void print_header(const struct reported_run *runs, size_t count, FILE *out)
{
    (void)runs, (void)count;
    fputs("name,pid,host,build,run,state,path,idle", out);
    for (const struct block *block = blocks; block < blocks + COUNT_OF(blocks); block++)
        for (enum column_id column = block->first; column < block->end; column++)
            fprintf(out, ",%s%s", block->span == SPAN_RECENT ? "recent_" : "", columns[column].key);
    fputs(",loop,threads\n", out);
}

static void print_rows(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text line = {0}, path = {0};
    ARRAY_FOR_EACH (index, &entry->order) {
        const struct row *row = &entry->figures.rows.items[*index];
        if (row_is_estimate(row)) /* a sum of self_ms would count it twice */
            continue;
        add_string(&line, summary->name);
        text_addf(&line, "%u,", summary->pid);
        add_string(&line, summary->host);
        add_string(&line, summary->build);
        add_string(&line, summary->run);
        add_string(&line, entry->text.state);
        add_string(&line, row_path_string(&entry->figures, row, &path));
        text_addf(&line, "%d", row->idle);
        add_figures(&line, row);
        text_add(&line, ",");
        add_string(&line, row->loop == NO_INDEX ? "" : summary->threads.items[row->loop].name);
        text_truncate(&path, 0);
        figures_row_threads_write(&entry->figures, row, SPAN_RUN, &path);
        add_string(&line, text_string(&path));
        text_truncate(&line, text_length(&line) - 1); /* the last comma */
        text_add(&line, "\n");
        console_print(&line, out);
    }
    text_free(&path);
}

const struct report_format report_csv = {"csv", print_header, print_rows, "", ""};
