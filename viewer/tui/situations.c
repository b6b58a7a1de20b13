/* How frames went under each value of each tag, and the gauges. */
#include "viewer/base/or_die.h"
#include "viewer/tui/page.h"

#include <math.h>

/* By tag, and within one tag the heaviest value first. */
static int compare_situations(const void *left, const void *right, void *context)
{
    const struct summary *summary = context;
    const struct summary_situation *a = left, *b = right;
    int order = strcmp(summary->tags.items[a->tag].key, summary->tags.items[b->tag].key);
    double mean_a = fmax(situation_figures(summary, a).mean_ms, 0);
    double mean_b = fmax(situation_figures(summary, b).mean_ms, 0);
    return order ? order : (mean_a < mean_b) - (mean_a > mean_b);
}

/* What follows the name. With NULL for `figures`, their titles. */
static void paint_figures(const struct table_layout *layout, const char *const *figures,
                          enum style style, struct canvas *canvas)
{
    for (size_t i = 1; i < layout->columns.count; i++) {
        const struct table_column *column = &layout->columns.items[i];
        canvas_cell(canvas, style, column->width, column->align,
                    figures ? figures[i - 1] : column->title);
    }
    canvas_next_line(canvas);
}

static void paint_situation(const struct summary *summary,
                            const struct summary_situation *situation,
                            const struct table_layout *layout, struct canvas *canvas)
{
    const struct summary_tag *tag = &summary->tags.items[situation->tag];
    struct situation_figures figures = situation_figures(summary, situation);
    bool other_loop = situation->thread != headline_loop(summary);
    int name_width = layout->columns.items[0].width;
    canvas->x = 1;
    canvas_cell(canvas, STYLE_STRONG, name_width, ALIGN_LEFT,
                label_format("%s=%s%s%s%s", tag->key, tag->value, other_loop ? " on " : "",
                             other_loop ? summary->threads.items[situation->thread].name : "",
                             tag->current ? " (now)" : "")
                    .text);
    paint_figures(layout,
                  (const char *const[]){label_unit(UNIT_COUNT, (double)situation->frames).text,
                                        label_duration(figures.mean_ms).text,
                                        label_duration(figures.elsewhere_ms).text,
                                        label_duration(figures.worst_ms).text},
                  STYLE_PLAIN, canvas);

    ARRAY_FOR_EACH (blame, &situation->scopes) {
        canvas->x = 3;
        canvas_cell(canvas, STYLE_PLAIN, name_width - 2, ALIGN_PATH,
                    label_path(summary, blame->path, name_width - 2).text);
        paint_figures(layout,
                      (const char *const[]){"", label_ns(blame->self_ns).text,
                                            label_ns(blame->usual_ns).text, ""},
                      STYLE_FAINT, canvas);
    }
}

static void paint_situations(const struct summary *summary, struct canvas *canvas)
{
    struct table_column fitted[] = {
        {.title = "SITUATION", .align = ALIGN_LEFT, .wanted = 10, .most = 44},
        {.title = "frames", .wanted = 9},
        {.title = "mean work", .wanted = 9},
        {.title = "elsewhere", .wanted = 9},
        {.title = "worst", .wanted = 9},
    };
    if (loop_is_requests(summary, headline_loop(summary)))
        strcpy(fitted[1].title, "requests");
    struct table_layout layout = {.columns = {fitted, COUNT_OF(fitted), 0}, .gap = 1};
    table_layout_fit(&layout, canvas->width - 1);
    canvas_fill(canvas, STYLE_HEADING);
    canvas->x = 1;
    canvas_cell(canvas, STYLE_HEADING, fitted[0].width, ALIGN_LEFT, fitted[0].title);
    paint_figures(&layout, NULL, STYLE_HEADING, canvas);

    ARRAY(struct summary_situation) sorted = {0};
    ARRAY_FOR_EACH (situation, &summary->situations)
        *or_die(array_push(&sorted)) = *situation;
    qsort_r(or_die(sorted.items), sorted.count, sizeof *sorted.items, compare_situations,
            (void *)summary);
    ARRAY_FOR_EACH (situation, &sorted)
        paint_situation(summary, situation, &layout, canvas);
    array_free(&sorted);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    const struct process_view *process = &ui->view.process;
    if (process->summary->situations.count)
        paint_situations(process->summary, canvas);
    else
        canvas_note(
            canvas,
            view_state_is_of_requests(&ui->view)
                ? "No request has run under a tag. After prof_tag(\"tenant\", \"acme\"), this page "
                  "compares acme's requests with the others."
                : "No frame has run under a tag. After prof_tag(\"map\", \"desert\"), this page "
                  "compares the desert's frames with the others.");
    if (process->summary->gauges.count)
        canvas_title(canvas, "Gauges");
    ARRAY_FOR_EACH (gauge, &process->summary->gauges) {
        canvas->x = 3;
        gauge_paint(process, gauge, canvas);
        canvas_next_line(canvas);
    }
}

static void describe(const struct ui *ui, UNUSED int width, struct line *status,
                     UNUSED struct line *caution)
{
    if (ui->view.process.summary->situations.count)
        line_add(status, 1, STYLE_FAINT, "Whole run. Under each, the scopes that cost more there.");
}

const struct page situations_page = {
    .title = "situations",
    .hints = "↑↓ scroll  Esc back  Tab process  Space *  [] step  1-8 views",
    .paint = paint,
    .describe = describe,
};
