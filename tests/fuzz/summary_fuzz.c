/* libFuzzer's target: takes any bytes as a recording, through the splitter and the decoder into
 * the model, the screens and every report. Besides the sanitizers, it checks what each stage
 * promises. */
#include "protocol/report/table.h"
#include "tests/support/random.h"
#include "viewer/export/metrics.h"
#include "viewer/export/report.h"
#include "viewer/model/change/comparison.h"
#include "viewer/model/part/subtract.h"
#include "viewer/source/splitter.h"
#include "viewer/tui/ui.h"

#include <assert.h>
#include <cJSON.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Random bytes rarely get past the JSON parser, so most mutations swap a number for one of these.
 */
static const char *const edge_values[] = {
    "0",
    "1",
    "2",
    "3",
    "7",
    "447",
    "-1",
    "4294967294",
    "500000000",
    "1e999",
    "null",
    "[]",
    "9007199254740992",
    "9223372036854774784",
};

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint64_t random = seed;
    const char *value = edge_values[random_below(&random, COUNT_OF(edge_values))];
    size_t start = random_below(&random, size + 1), length = strlen(value);
    while (start < size && !(is_digit(data[start]) && (!start || !is_digit(data[start - 1]))))
        start++;
    size_t end = start;
    while (end < size && is_digit(data[end]))
        end++;
    size_t new_size = size - (end - start) + length;
    if (start == size || new_size > max_size || random_below(&random, 4) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)value[i];
    return new_size;
}

static void check_printable(const char *text)
{
    for (; *text; text++)
        assert(*text == '\n' || *text == '\t' || ((unsigned char)*text >= ' ' && *text != '\x7f'));
}

static struct summary *copy_by_round_trip(const struct summary *summary)
{
    struct text first = {0}, second = {0}, error = {0};
    summary_encode(summary, &first);
    struct summary *copy = summary_decode(text_string(&first), text_length(&first), &error);
    assert(copy);
    summary_encode(copy, &second);
    assert(strcmp(text_string(&first), text_string(&second)) == 0);
    text_free(&first);
    text_free(&second);
    return copy;
}

static void check_row(const struct figures *figures, const struct row *row, enum span span)
{
    assert(!(row->in[span].share_percent > 100.001));
    struct histogram histogram = {0};
    figures_histogram(figures, row, span, &histogram);
    struct text cell = {0};
    for (enum column_id column = COLUMN_COUNT; column < COLUMN_END; column++) {
        text_truncate(&cell, 0);
        column_write(column, &row->in[span], &cell);
        assert(text_length(&cell) <= (size_t)columns[column].width);
    }
    text_free(&cell);
}

static void check_figures(const struct summary *summary, enum tree_kind tree, uint32_t thread)
{
    struct figures figures = {0};
    struct text table = {0};
    figures_compute(&figures, summary, (struct figures_request){tree, thread, HALF_CUT, true});
    ARRAY_FOR_EACH (row, &figures.rows)
        for (enum span span = 0; span < SPAN_COUNT; span++)
            check_row(&figures, row, span);
    table_write(&figures, &(struct text_report){"running", COLUMN_HALF_CUT, .width = 80}, &table);
    check_printable(text_string(&table));
    text_free(&table);
    figures_free(&figures);
}

static void check_report(const struct fleet *fleet, const struct report_format *format)
{
    char *output;
    size_t length;
    FILE *out = open_memstream(&output, &length);
    report_print(fleet, (struct report_request){format, COLUMN_SHARE, HALF_CUT, TREE_PATHS}, 0,
                 out);
    fclose(out);
    check_printable(output);
    if (format == &report_json || format == &report_trace) {
        cJSON *root = cJSON_Parse(output);
        assert(root);
        cJSON_Delete(root);
    }
    free(output);
}

static void check_exports(const struct fleet *fleet)
{
    check_report(fleet, &report_text);
    check_report(fleet, &report_json);
    check_report(fleet, &report_csv);
    check_report(fleet, &report_folded);
    check_report(fleet, &report_trace);
    check_report(fleet, &report_html);

    struct series_budget budget = {.limit = 200};
    struct text page = {0};
    metrics_write(fleet, &budget, 0, &page);
    series_budget_free(&budget);
    text_free(&page);
}

/* Each input takes one of these ways through the pages. */
static void check_screens(struct ui *ui, size_t choice)
{
    static const char *const tours[] = {"\n",    "j\n",   "2E\n",   "3fw",    "4\n", "56",
                                        "pm1\n", "b[t\t", "7jz+\n", "8c1G\n", "ma\n"};
    ui_paint(ui, 0);
    for (const char *key = tours[choice % COUNT_OF(tours)]; *key; key++) {
        ui_press(ui, (struct key){.code = *key}, 0);
        ui_paint(ui, 0);
    }
}

static void check_subtraction(const struct summary *summary, const struct summary *earlier)
{
    struct summary *part = copy_by_round_trip(summary);
    struct text error = {0};
    summary_subtract(part, earlier);
    assert(summary_validate(part, &error));
    check_figures(part, TREE_PATHS, NO_INDEX);
    summary_free(part);
}

struct readers {
    struct ui *ui;
    struct fleet before, after; /* the first summary, and the others */
};

static void take_pieces(struct splitter *splitter, struct readers *readers)
{
    for (struct piece piece; splitter_next(splitter, &piece);) {
        assert(piece.summary || *piece.error);
        if (!piece.summary)
            continue;
        assert(!memchr(piece.json, '\n', piece.json_length));
        check_figures(piece.summary, TREE_PATHS, NO_INDEX);
        check_figures(piece.summary, TREE_FLAT, NO_INDEX);
        check_figures(piece.summary, TREE_CALLS, piece.summary->threads.count ? 0 : NO_INDEX);
        struct fleet *side = readers->before.processes.count ? &readers->after : &readers->before;
        struct arrival copy = {copy_by_round_trip(piece.summary), .recorded = true};
        if (readers->before.processes.count)
            check_subtraction(piece.summary, readers->before.processes.items[0]->summary);
        side_add_sample(fleet_add(side, &copy));
        ui_take_summary(readers->ui, &(struct arrival){.summary = piece.summary, .recorded = true});
    }
}

static struct screen *volatile terminal; /* kept, or it would count as a leak */

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    setenv("TERM", "xterm-256color", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    FILE *nowhere = fopen("/dev/null", "r+");
    terminal = terminal_open(nowhere, nowhere, false, &(struct text){0});
    assert(terminal);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct splitter splitter = {0};
    struct readers readers = {ui_new(), side_new(), side_new()};
    for (size_t at = 0, length = 1 + size % 1000; at < size; at += length) {
        splitter_add(&splitter, (const char *)data + at, length < size - at ? length : size - at);
        take_pieces(&splitter, &readers);
    }
    splitter_end(&splitter);
    take_pieces(&splitter, &readers);
    splitter_free(&splitter);

    check_exports(ui_fleet(readers.ui));
    check_screens(readers.ui, size);
    ui_free(readers.ui);

    comparison programs = comparison_make(&readers.before, &readers.after);
    comparison_free(&programs);
    fleet_free(&readers.before);
    fleet_free(&readers.after);
    return 0;
}
