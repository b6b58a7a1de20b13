/* The list of processes, with the troubled ones first. */
#include "viewer/tui/page.h"
#include "viewer/tui/scope_columns.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

/* The state has key 0, and so sorts the list until the user chooses. */
enum process_field {
    FIELD_STATE,
    FIELD_NAME,
    FIELD_HOST,
    FIELD_PID,
    FIELD_FPS,
    FIELD_BUSY,
    FIELD_P99,
    FIELD_WORST,
    FIELD_SLOW,
    FIELD_COST,
    FIELD_UPTIME,
    FIELD_HEAVIEST,
    FIELD_BUILD,
};

enum {
    NARROW_PATH = 13,
    TROUBLE_ORDERS = 6,
};

static const struct list_column fields[] = {
    {FIELD_NAME, "NAME", ALIGN_LEFT, .least = 10, .most = 32},
    {FIELD_HOST, "host", ALIGN_LEFT, .least = 8, .most = 32, .rank = 4},
    {FIELD_PID, "pid", ALIGN_RIGHT, .least = 10},
    {FIELD_STATE, "state", ALIGN_LEFT, .least = 8},
    {FIELD_FPS, "fps", ALIGN_RIGHT, .least = 5, .rank = 1},
    {FIELD_BUSY, "busy", ALIGN_RIGHT, .least = 6, .rank = 2},
    {FIELD_P99, "p99", ALIGN_RIGHT, .least = 7, .rank = 6},
    {FIELD_WORST, "worst", ALIGN_RIGHT, .least = 7, .rank = 3},
    {FIELD_SLOW, "slow", ALIGN_RIGHT, .least = 7, .rank = 8},
    {FIELD_COST, "profiler", ALIGN_RIGHT, .least = 8, .rank = 7},
    {FIELD_UPTIME, "up", ALIGN_RIGHT, .least = 8, .rank = 9},
    {FIELD_HEAVIEST, "heaviest", ALIGN_LEFT, .least = NARROW_PATH, .most = 50, .rank = 5},
    {FIELD_BUILD, "build", ALIGN_LEFT, .least = 12, .most = 24, .rank = 10},
};

/* From the most troubled down. A replayed one comes after those that really run. */
static int trouble_order(const struct process_view *process)
{
    static const int orders[] = {[PROCESS_STALLED] = 0,
                                 [PROCESS_SILENT] = 1,
                                 [PROCESS_GONE] = 2,
                                 [PROCESS_RUNNING] = 3,
                                 [PROCESS_EXITED] = 5};
    return orders[process->state] + process_view_is_replayed(process);
}

void processes_count(const struct view_state *view, bool peers_only, struct line *line)
{
    const struct process_view *examples[TROUBLE_ORDERS];
    size_t counts[TROUBLE_ORDERS] = {0};
    ARRAY_FOR_EACH (process, &view->processes) {
        examples[trouble_order(process)] = process;
        counts[trouble_order(process)] += !peers_only || view_state_is_peer(view, process);
    }
    const char *comma = "";
    for (int i = 0; i < TROUBLE_ORDERS; i++) {
        if (!counts[i])
            continue;
        line_add(line, 2 + i, STYLE_PLAIN, "%s", comma);
        line_add(line, 2 + i, state_style(examples[i]), "%zu %s", counts[i],
                 state_word(examples[i]));
        comma = ", ";
    }
}

enum span processes_span(const struct view_state *view)
{
    ARRAY_FOR_EACH (process, &view->processes)
        if (view_state_span_of(view, process) == SPAN_RECENT)
            return SPAN_RECENT;
    return SPAN_RUN;
}

void processes_sort_like(struct list *list, int scope_field)
{
    list_sort_by(list,
                 scope_field == SCOPE_FIELD_NAME    ? FIELD_NAME
                 : scope_field == SCOPE_FIELD_SHARE ? FIELD_BUSY
                                                    : FIELD_FPS,
                 false);
}

/* NULL for a field that holds a figure. */
static const char *word_of(const struct process_view *process, int key)
{
    return key == FIELD_NAME    ? process->summary->name
           : key == FIELD_HOST  ? process->summary->host
           : key == FIELD_BUILD ? process->summary->build
           : key == FIELD_STATE ? state_word(process)
                                : NULL;
}

/* NaN for a field that holds a word. */
static double figure_of(const struct view_state *view, const struct process_view *process, int key)
{
    const struct summary *summary = process->summary;
    enum span span = view_state_span_of(view, process);
    struct loop_figures loop = loop_figures(summary, headline_loop(summary), span);
    const double figures[COUNT_OF(fields)] = {
        [FIELD_PID] = summary->pid,
        [FIELD_FPS] = loop.fps,
        [FIELD_BUSY] = loop.busy_percent,
        [FIELD_P99] = loop.p99_ms,
        [FIELD_WORST] = loop.worst_ms,
        [FIELD_SLOW] = (double)summary->slow_frame_count,
        [FIELD_COST] = cost_percent(summary, span),
        [FIELD_UPTIME] = (double)summary->uptime_ns / 1e6,
        [FIELD_HEAVIEST] = process->heaviest[span].percent,
    };
    return word_of(process, key) ? NAN : figures[key];
}

/* What needs attention now heads the list in any order. The gone would bury the living there. */
static uint32_t group_of(const struct list *list, const struct process_view *process)
{
    bool urgent = process->state == PROCESS_STALLED || process->state == PROCESS_SILENT;
    return urgent && list->sort != FIELD_STATE ? 0 : 1;
}

static int compare_items(const void *left, const void *right, void *context)
{
    const struct ui *ui = context;
    const struct list *list = &ui->lists[PAGE_PROCESSES];
    const struct ranked *x = left, *y = right;
    const struct process_view *a = &ui->view.processes.items[x->index],
                              *b = &ui->view.processes.items[y->index];
    if (x->group != y->group)
        return x->group < y->group ? -1 : 1;
    if (!isnan(x->weight) != !isnan(y->weight))
        return isnan(x->weight) ? 1 : -1;
    int order = list->sort == FIELD_STATE ? trouble_order(a) - trouble_order(b)
                : word_of(a, list->sort)
                    ? strverscmp(word_of(a, list->sort), word_of(b, list->sort))
                    : (x->weight < y->weight) - (x->weight > y->weight);
    if (order)
        return list->inverted ? -order : order;
    order = strcasecmp(a->summary->name, b->summary->name);
    order = order ? order : strverscmp(a->summary->host, b->summary->host);
    return order ? order : (x->index > y->index) - (x->index < y->index);
}

static void sort_items(struct ui *ui, struct list *list)
{
    if (!list->items.count)
        return;
    qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, ui);
    /* Only measurements waver. */
    if (list->sort != FIELD_PID && list->sort != FIELD_UPTIME)
        ranking_steady(&list->ranking, &list->items);
}

static void list_fields(const struct view_state *view, struct list *list)
{
    list->fields.count = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct list_column *field = list_add_field(list, fields[i]);
        field->sortable = true;
        if (field->key != FIELD_PID && !word_of(&view->process, field->key))
            continue;
        size_t longest = strlen(field->title) + 1;
        ARRAY_FOR_EACH (process, &view->processes) {
            const char *word = word_of(process, field->key);
            longest =
                MAX(longest, strlen(word ? word : label_format("%u", process->summary->pid).text));
        }
        field->least = MIN(field->least, (int)longest);
        field->most = MIN(field->most, (int)longest);
    }
}

static void arrange(struct ui *ui, enum redo redo)
{
    (void)redo;
    struct list *list = &ui->lists[PAGE_PROCESSES];
    const struct view_state *view = &ui->view;
    list_fields(view, list);
    list->items.count = 0;
    for (size_t i = 0; i < view->processes.count; i++) {
        const struct process_view *process = &view->processes.items[i];
        const struct summary *summary = process->summary;
        struct label words = label_format("%s %s %u %s", summary->name, summary->host, summary->pid,
                                          state_word(process));
        if (!list_admits(list, words.text))
            continue;
        struct ranked *item = list_add_item(list, process->id, i);
        item->group = group_of(list, process);
        item->weight = figure_of(view, process, list->sort);
    }
    sort_items(ui, list);
    list_settle(list);
}

static struct label heaviest_label(const struct view_state *view,
                                   const struct process_view *process, int width)
{
    struct heaviest heaviest = process->heaviest[view_state_span_of(view, process)];
    if (heaviest.path == NO_INDEX)
        return (struct label){""};
    struct label share =
        width >= 2 * NARROW_PATH ? label_format(" %.0f%%", heaviest.percent) : (struct label){""};
    int room = width - (int)strlen(share.text);
    return label_format("%s%s", label_path(process->summary, heaviest.path, room).text, share.text);
}

static struct label cell_of(const struct view_state *view, const struct process_view *process,
                            const struct list_column *field)
{
    if (word_of(process, field->key))
        return label_format("%s", word_of(process, field->key));
    double figure = figure_of(view, process, field->key);
    switch (isnan(figure) ? FIELD_FPS : field->key) {
    case FIELD_PID:
        return label_format("%.0f", figure);
    case FIELD_FPS:
        return label_unit(UNIT_FPS, figure);
    case FIELD_BUSY:
        return label_unit(UNIT_PERCENT, figure);
    case FIELD_SLOW:
        return label_unit(UNIT_COUNT, figure);
    case FIELD_COST:
        return label_cost(figure);
    case FIELD_HEAVIEST:
        return heaviest_label(view, process, field->width);
    default:
        return label_duration(figure);
    }
}

static void paint_item(const void *context, const struct list *list, const struct ranked *item,
                       struct canvas *canvas)
{
    const struct view_state *view = context;
    const struct process_view *process = &view->processes.items[item->index];
    enum style style = process_view_looks_stale(process) ? STYLE_FAINT : STYLE_PLAIN;
    ARRAY_FOR_EACH (field, &list->fields)
        if (field->width)
            canvas_cell(canvas, field->key == FIELD_STATE ? state_style(process) : style,
                        field->width, field->align, cell_of(view, process, field).text);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_PROCESSES];
    /* Past 80 columns, the heaviest path gets its room before more figures do. */
    ARRAY_FOR_EACH (field, &list->fields)
        if (field->key == FIELD_HEAVIEST)
            field->least = canvas->width < 100 ? NARROW_PATH : 2 * NARROW_PATH;
    list_paint(list, canvas, paint_item, &ui->view);
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    const struct ranked *item = list_selection(&ui->lists[PAGE_PROCESSES]);
    if (!item)
        return;
    const struct process_view *process = &ui->view.processes.items[item->index];
    const struct summary *summary = process->summary;
    enum span span = view_state_span_of(&ui->view, process);
    line_add(status, 0, STYLE_STRONG, "%s %u", label_cut(summary->name, width / 3, ALIGN_LEFT).text,
             summary->pid);
    line_add(status, 1, STYLE_PLAIN, " on %s",
             label_cut(summary->host, width / 3, ALIGN_LEFT).text);
    line_add(status, 4, STYLE_FAINT, "  %s, profiler %s CPU", span_name(span),
             label_cost(cost_percent(summary, span)).text);
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (summary_stack_stalled(stack) && !caution->parts.count)
            line_add(caution, 0, STYLE_ALARM, "stalled: %s",
                     stack_label(summary, stack, width - 10).text);
    if (!caution->parts.count && summary->slow_frames.count)
        slow_frame_headline(process, caution);
}

const struct page processes_page = {
    .title = "processes",
    .hints = "Enter show  m merge by name  <> sort  / find  Esc back  w whole run  Space pause",
    .is_list = true,
    .stands_alone = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
