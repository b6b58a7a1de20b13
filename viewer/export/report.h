/* Prints a fleet's figures, in any of the report's formats. */
#pragma once

#include "protocol/report/table.h"
#include "viewer/model/fleet.h"

#include <stdio.h>

struct reported_run {
    const struct summary *summary;
    const char *state;
    bool unheard; /* these are as in struct text_report */
    uint64_t unheard_ns;
    bool cut_short;
};

/* One process, as a format is given it. */
struct report_entry {
    struct figures figures;
    struct text_report text; /* its state, and what else the text needs */
    row_order order;         /* of the whole-run tree, with its functions */
    struct map *seen;        /* for the format, which finds it empty at the first process */
};

/* A report is printed process by process, so that it never holds more than one's figures. */
struct report_format {
    const char *name;
    void (*begin)(const struct reported_run *runs, size_t count, FILE *out); /* may be NULL */
    void (*print)(const struct report_entry *entry, FILE *out);
    const char *between, *end;
};

extern const struct report_format report_text, report_json, report_csv, report_folded, report_trace,
    report_html;

struct report_request {
    const struct report_format *format;
    enum column_id sort;
    double speedup;
    enum tree_kind tree;
};

#define REPORT_DEFAULT ((struct report_request){&report_text, COLUMN_SHARE, HALF_CUT, TREE_PATHS})

/* NULL if there is none. */
const struct report_format *report_format_find(const char *name);

void report_print_runs(const struct reported_run *runs, size_t count, struct report_request request,
                       FILE *out);

/* Processes go by name, host and pid, whichever was heard first. */
void report_print(const struct fleet *fleet, struct report_request request, uint64_t now_ns,
                  FILE *out);
