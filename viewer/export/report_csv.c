/* The report as CSV: a line for each row of each process, under the names that the JSON has. */
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"
#include "viewer/export/report.h"
#include "viewer/model/scope_list.h"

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

static void add_figures(struct text *line, const struct row_figures *figures)
{
    for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++) {
        double value = column_value(column, figures);
        text_add(line, ",");
        if (isfinite(value))
            text_addf(line, "%.15g", value);
    }
}

static void print_header(FILE *out)
{
    fputs("name,pid,host,build,run,state,path,idle", out);
    for (enum span span = 0; span < SPAN_COUNT; span++)
        for (enum column_id column = COLUMN_NAME + 1; column < COLUMN_END; column++)
            fprintf(out, ",%s%s", span == SPAN_RECENT ? "recent_" : "", columns[column].key);
    fputs("\n", out);
}

static void print_rows(const struct report_entry *entry, FILE *out)
{
    const struct summary *summary = entry->figures.summary;
    struct text line = {0}, path = {0};
    ARRAY_FOR_EACH (index, &entry->order) {
        const struct row *row = &entry->figures.rows.items[*index];

        add_string(&line, summary->name);
        text_addf(&line, "%u,", summary->pid);
        add_string(&line, summary->host);
        add_string(&line, summary->build);
        add_string(&line, summary->run);
        add_string(&line, entry->state);
        add_string(&line, path_string(summary, row->path, &path));
        text_addf(&line, "%d", row->idle);
        for (enum span span = 0; span < SPAN_COUNT; span++)
            add_figures(&line, &row->in[span]);
        text_add(&line, "\n");
        console_print(&line, out);
    }
    text_free(&path);
}

const struct report_format report_csv = {"csv", print_header, print_rows, "", ""};
