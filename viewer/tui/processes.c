/* The list of processes, with the troubled ones first. */
#include "protocol/containers/utf8.h"
#include "viewer/model/live/worst_frame.h"
#include "viewer/tui/page.h"
#include "viewer/tui/slow_frame.h"

#include <math.h>
#include <strings.h>
#include <sys/param.h>

/* The state has key 0, and so sorts the list until the user chooses. */
enum process_column {
    PROCESSES_STATE,
    PROCESSES_NAME,
    PROCESSES_HOST,
    PROCESSES_PID,
    PROCESSES_FPS,
    PROCESSES_BUSY,
    PROCESSES_P99,
    PROCESSES_WORST,
    PROCESSES_INCIDENT,
    PROCESSES_SLOW,
    PROCESSES_COST,
    PROCESSES_UPTIME,
    PROCESSES_HEAVIEST,
    PROCESSES_BUILD,
};

enum {
    NARROW_PATH = 13,
};

static const struct table_column page_columns[] = {
    {PROCESSES_NAME, "NAME", ALIGN_LEFT, .wanted = 10, .most = 32},
    {PROCESSES_HOST, "host", ALIGN_LEFT, .wanted = 8, .most = 32, .rank = 4},
    {PROCESSES_PID, "pid", ALIGN_RIGHT, .wanted = 10},
    {PROCESSES_STATE, "state", ALIGN_LEFT, .wanted = 20},
    {PROCESSES_FPS, "fps", ALIGN_RIGHT, .wanted = 5, .rank = 1},
    {PROCESSES_BUSY, "busy", ALIGN_RIGHT, .wanted = 6, .rank = 2},
    {PROCESSES_P99, "p99", ALIGN_RIGHT, .wanted = 7, .rank = 6},
    {PROCESSES_WORST, "worst", ALIGN_RIGHT, .wanted = 7, .rank = 3},
    {PROCESSES_INCIDENT, "incident", ALIGN_RIGHT, .wanted = 17, .rank = 1},
    {PROCESSES_SLOW, "slow", ALIGN_RIGHT, .wanted = 7, .rank = 8},
    {PROCESSES_COST, "profiler", ALIGN_RIGHT, .wanted = 8, .rank = 7},
    {PROCESSES_UPTIME, "up", ALIGN_RIGHT, .wanted = 8, .rank = 9},
    {PROCESSES_HEAVIEST, "heaviest", ALIGN_LEFT, .wanted = NARROW_PATH, .most = 50, .rank = 5},
    {PROCESSES_BUILD, "build", ALIGN_LEFT, .wanted = 12, .most = 24, .rank = 10},
};

enum span processes_span(const struct view_state *view)
{
    ARRAY_FOR_EACH (process, &view->processes)
        if (view_state_span_of(view, process) == SPAN_RECENT)
            return SPAN_RECENT;
    return SPAN_RUN;
}

void processes_select_first(struct ui *ui)
{
    struct list *list = &ui->lists[PAGE_PROCESSES];
    list->moved = !view_state_others_in_trouble(&ui->view);
    list_select_later(list, list->moved ? ui->view.process_id : 0);
}

void processes_sort_like(struct list *list, int scope_column)
{
    list_sort_by(list,
                 scope_column == COLUMN_NAME    ? PROCESSES_NAME
                 : scope_column == COLUMN_SHARE ? PROCESSES_BUSY
                                                : PROCESSES_FPS,
                 false);
}

/* NULL for a column that holds a figure. */
static const char *word_of(const struct process_view *process, int key)
{
    return key == PROCESSES_NAME    ? process->summary->name
           : key == PROCESSES_HOST  ? process->summary->host
           : key == PROCESSES_BUILD ? process->summary->build
           : key == PROCESSES_STATE ? state_word(process)
                                    : NULL;
}

/* The rate and the load are the headline loop's. The tail is that of the worst loop. */
static double loop_figure_of(const struct process_view *process, enum span span, int key)
{
    const struct summary *summary = process->summary;
    bool is_tail = key == PROCESSES_P99 || key == PROCESSES_WORST;
    uint32_t headline = headline_loop(summary);
    uint32_t thread = is_tail ? process->worst_loop[span] : headline;
    /* An event loop's turns are as long as they have requests. */
    bool is_sound = process->health == LOOP_HEALTHY || process->replicas_ns > 0;
    if (key == PROCESSES_P99 && is_sound && loop_serves_requests(summary, thread))
        thread = headline;
    if (key == PROCESSES_BUSY)
        return process_busy_percent(summary, span);
    if (key == PROCESSES_WORST)
        return fmax(worst_frame(summary, thread, span).ms, worst_frame(summary, headline, span).ms);
    struct loop_figures loop = loop_figures(summary, thread, span);
    if (key == PROCESSES_P99)
        return loop_is_requests(summary, thread) ? loop.frame_p99_ms : loop.p99_ms;
    return loop_rate(summary, thread, &loop);
}

/* NaN for a column that holds a word. */
static double figure_of(const struct view_state *view, const struct process_view *process, int key)
{
    const struct summary *summary = process->summary;
    enum span span = view_state_span_of(view, process);
    if (key >= PROCESSES_FPS && key <= PROCESSES_WORST)
        return loop_figure_of(process, span, key);
    const double figures[COUNT_OF(page_columns)] = {
        [PROCESSES_PID] = summary->pid,
        [PROCESSES_INCIDENT] = process->incident ? (double)slow_frame_ns(process->incident) : NAN,
        [PROCESSES_SLOW] = (double)summary->slow_frame_count,
        [PROCESSES_COST] = cost_percent(summary, span),
        [PROCESSES_UPTIME] = (double)summary->uptime_ns / 1e6,
        [PROCESSES_HEAVIEST] = process->heaviest[span].percent,
    };
    return word_of(process, key) ? NAN : figures[key];
}

/* Stalled and silent processes come first in any order. Gone ones do not: there may be many. */
static uint32_t group_of(const struct list *list, const struct process_view *process)
{
    bool urgent = process->state == PROCESS_STALLED || process->state == PROCESS_SILENT;
    return urgent && list->layout.sort != PROCESSES_STATE ? 0 : 1;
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
    int order = list->layout.sort == PROCESSES_STATE ? state_order(a) - state_order(b)
                : word_of(a, list->layout.sort)
                    ? strverscmp(word_of(a, list->layout.sort), word_of(b, list->layout.sort))
                    : (x->weight < y->weight) - (x->weight > y->weight);
    if (order)
        return list->inverted ? -order : order;
    if (list->layout.sort == PROCESSES_STATE && !a->incident != !b->incident)
        return a->incident ? -1 : 1;
    order = strcasecmp(a->summary->name, b->summary->name);
    order = order ? order : strverscmp(a->summary->host, b->summary->host);
    return order ? order : (x->index > y->index) - (x->index < y->index);
}

static void sort_items(struct ui *ui, struct list *list)
{
    if (!list->items.count)
        return;
    qsort_r(list->items.items, list->items.count, sizeof(struct ranked), compare_items, ui);
    /* Pids and uptimes do not fluctuate, so they keep their exact order. */
    if (list->layout.sort != PROCESSES_PID && list->layout.sort != PROCESSES_UPTIME)
        ranking_stabilize(&list->ranking, &list->items);
}

/* Of a column that is as wide as its longest cell. */
static struct label word_label(const struct process_view *process, int key)
{
    if (key == PROCESSES_PID)
        return label_format("%u", process->summary->pid);
    return key == PROCESSES_STATE ? state_label(process)
                                  : label_format("%s", word_of(process, key));
}

static const char *rate_title(const struct view_state *view)
{
    const char *title = NULL;
    ARRAY_FOR_EACH (process, &view->processes) {
        uint32_t loop = headline_loop(process->summary);
        const char *unit = loop_rate_unit(process->summary, loop);
        if (loop != NO_INDEX)
            title = !title || strcmp(title, unit) == 0 ? unit : "per s";
    }
    return title ? title : "fps";
}

static bool has_incident(const struct view_state *view)
{
    const struct process_view *most = view_state_most_notable(view, true);
    return most && most->incident;
}

static void list_columns(const struct view_state *view, struct list *list)
{
    list_set_columns(list, page_columns, COUNT_OF(page_columns));
    ARRAY_FOR_EACH (column, &list->layout.columns) {
        column->sortable = true;
        if (column->key == PROCESSES_FPS)
            utf8_copy(column->title, sizeof column->title, rate_title(view));
        if (column->key == PROCESSES_INCIDENT && !has_incident(view) &&
            list->layout.sort != column->key)
            column->wanted = 0;
        if (column->key != PROCESSES_PID && !word_of(&view->process, column->key))
            continue;
        size_t longest = strlen(column->title) + 1;
        ARRAY_FOR_EACH (process, &view->processes) {
            longest = MAX(longest, strlen(word_label(process, column->key).text));
        }
        column->wanted = MIN(column->wanted, (int)longest);
        column->most = MIN(column->most, (int)longest);
    }
}

static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    struct list *list = &ui->lists[PAGE_PROCESSES];
    const struct view_state *view = &ui->view;
    list_columns(view, list);
    list->items.count = 0;
    for (size_t i = 0; i < view->processes.count; i++) {
        const struct process_view *process = &view->processes.items[i];
        const struct summary *summary = process->summary;
        struct label words = label_format("%s %s %u %s", summary->name, summary->host, summary->pid,
                                          state_word(process));
        if (!filter_matches(&list->filter, words.text))
            continue;
        struct ranked *item = list_add_item(list, process->id, i);
        item->group = group_of(list, process);
        item->weight = figure_of(view, process, list->layout.sort);
    }
    sort_items(ui, list);
    list_reselect(list);
}

static struct label heaviest_label(const struct view_state *view,
                                   const struct process_view *process, int width)
{
    struct heaviest_path heaviest = process->heaviest[view_state_span_of(view, process)];
    if (heaviest.path == NO_INDEX)
        return (struct label){""};
    struct label share = width >= 2 * NARROW_PATH
                             ? label_format(" %s", label_unit(UNIT_PERCENT, heaviest.percent).text)
                             : (struct label){""};
    int room = width - (int)strlen(share.text);
    return label_format("%s%s", label_path(process->summary, heaviest.path, room).text, share.text);
}

static struct label cell_of(const struct view_state *view, const struct process_view *process,
                            const struct table_column *column)
{
    if (column->key == PROCESSES_PID || word_of(process, column->key))
        return word_label(process, column->key);
    double figure = figure_of(view, process, column->key);
    switch (isnan(figure) ? PROCESSES_FPS : column->key) {
    case PROCESSES_FPS:
        return label_unit(UNIT_FPS, figure);
    case PROCESSES_BUSY:
        return label_unit(UNIT_PERCENT, figure);
    case PROCESSES_INCIDENT:
        return label_format("%s %s", label_ns(slow_frame_ns(process->incident)).text,
                            slow_frame_ago(process, process->incident).text);
    case PROCESSES_SLOW:
        return label_unit(UNIT_COUNT, figure);
    case PROCESSES_P99:
        return label_percentile(figure, figure_of(view, process, PROCESSES_WORST));
    case PROCESSES_COST:
        return label_cost(figure);
    case PROCESSES_HEAVIEST:
        return heaviest_label(view, process, column->width);
    default:
        return label_duration(figure);
    }
}

static void paint_cell(const void *context, const struct ranked *item,
                       const struct table_column *column, struct canvas *canvas)
{
    const struct view_state *view = context;
    const struct process_view *process = &view->processes.items[item->index];
    enum style style = process_view_looks_stale(process) ? STYLE_FAINT : STYLE_PLAIN;
    if (column->key == PROCESSES_INCIDENT)
        style = STYLE_ALARM;
    canvas_cell(canvas, column->key == PROCESSES_STATE ? state_style(process) : style,
                column->width, column->align, cell_of(view, process, column).text);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct list *list = &ui->lists[PAGE_PROCESSES];
    /* Past 80 columns, the heaviest path gets its room before more figures do. */
    ARRAY_FOR_EACH (column, &list->layout.columns)
        if (column->key == PROCESSES_HEAVIEST)
            column->wanted = canvas->width < 100 ? NARROW_PATH : 2 * NARROW_PATH;
    list_paint(list, canvas, paint_cell, &ui->view);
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
    if (summary_is_child(summary))
        line_add(status, 2, STYLE_PLAIN, ", a child of %u", summary->parent_pid);
    line_add(status, 4, STYLE_FAINT, "  %s, profiler %s CPU%s", span_name(span),
             label_cost(cost_percent(summary, span)).text, cost_omissions(summary));
    ARRAY_FOR_EACH (stack, &summary->stacks)
        if (summary_stack_stalled(summary, stack) && !caution->parts.count)
            line_add(caution, 0, STYLE_ALARM, "stalled: %s",
                     stack_label(summary, stack, width - 10).text);
    if (process_view_is_sick(process))
        process_describe_sickness(process, caution);
    if (!caution->parts.count && summary->slow_frames.count)
        slow_frame_headline(process, caution);
}

const struct page processes_page = {
    .title = "processes",
    .hints = "Enter show  4 all slow frames  m merge by name  <> sort  / find  Esc back  w *  "
             "Space *",
    .is_list = true,
    .is_global = true,
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
