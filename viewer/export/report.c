/* Prints a fleet's figures: what the formats share, and the one that is plain text. */
#include "viewer/export/report.h"

#include "viewer/base/datetime.h"
#include "viewer/base/or_die.h"
#include "viewer/export/console.h"

static void print_table(const struct report_entry *entry, FILE *out)
{
    struct text table = {0};
    table_write(&entry->figures, &entry->text, &table);
    console_print(&table, out);
}

const struct report_format report_text = {"text", NULL, print_table, "\n", ""};

const struct report_format *report_format_find(const char *name)
{
    const struct report_format *formats[] = {&report_text,   &report_json,  &report_csv,
                                             &report_folded, &report_trace, &report_html};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i]->name) == 0)
            return formats[i];
    return NULL;
}

static int compare_runs(const void *first, const void *second)
{
    const struct summary *a = ((const struct reported_run *)first)->summary;
    const struct summary *b = ((const struct reported_run *)second)->summary;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->host, b->host);
    if (!order)
        order = (a->pid > b->pid) - (a->pid < b->pid);
    if (!order)
        order = (a->time_ms > b->time_ms) - (a->time_ms < b->time_ms);
    return order;
}

void report_print_runs(const struct reported_run *runs, size_t count, struct report_request request,
                       FILE *out)
{
    const struct report_format *format = request.format;
    struct figures_request wanted = {request.tree, NO_INDEX, request.speedup, true};
    struct map seen = {0};
    struct report_entry entry = {
        .text = {.sort = request.sort, .width = console_width(out), .write_time = datetime_write},
        .seen = &seen};
    if (format->begin)
        format->begin(runs, count, out);
    for (size_t i = 0; i < count; i++) {
        or_die(figures_compute(&entry.figures, runs[i].summary, wanted));
        or_die(column_sort_rows(&entry.figures, request.sort, &entry.order));
        entry.text.state = runs[i].state;
        entry.text.unheard = runs[i].unheard;
        entry.text.unheard_ns = runs[i].unheard_ns;
        entry.text.cut_short = runs[i].cut_short;
        if (i > 0)
            fputs(format->between, out);
        format->print(&entry, out);
    }
    fputs(format->end, out);
    figures_free(&entry.figures);
    array_free(&entry.order);
    map_free(&seen);
}

void report_print(const struct fleet *fleet, struct report_request request, uint64_t now_ns,
                  FILE *out)
{
    ARRAY(struct reported_run) runs = {0};
    ARRAY_FOR_EACH (each, &fleet->processes) {
        const struct process *process = *each;
        enum process_state state = process_state(process, now_ns);
        *or_die(array_push(&runs)) = (struct reported_run){
            process->summary, process_state_name(state),
            !process_state_is_live(state) && !process->summary->last,
            process->recorded ? 0 : now_ns - process->heard_ns + process->late_ns,
            process->cut_short};
    }
    array_sort(&runs, compare_runs);
    report_print_runs(runs.items, runs.count, request, out);
    array_free(&runs);
}
