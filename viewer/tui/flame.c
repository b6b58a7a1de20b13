/* The call tree as a flame graph, with the callers on top. It shares the tree's selection. */
#include "viewer/base/or_die.h"
#include "viewer/tui/names.h"
#include "viewer/tui/page.h"

#include <sys/param.h>

enum {
    LEAST_NAME = 3
};

static const struct row *row_of(const struct ui *ui, uint32_t box)
{
    uint32_t row = ui->flame.layout.boxes.items[box].row;
    return row == NO_INDEX ? NULL : &ui->view.figures->rows.items[row];
}

/* 0, the box of all the work, if there is none. */
static uint32_t find_box(const struct ui *ui, uint64_t id)
{
    for (uint32_t box = 1; box < ui->flame.layout.boxes.count; box++)
        if (row_of(ui, box)->id == id)
            return box;
    return 0;
}

/* The box itself if it has no child. A thread that has no scope is no part of the frame's work. */
static uint32_t widest_child(const struct ui *ui, uint32_t box)
{
    const struct flame_box *boxes = ui->flame.layout.boxes.items;
    uint32_t widest = box;
    double most_ms = -1;
    for (uint32_t child = box + 1; child < boxes[box].end; child = boxes[child].end) {
        bool beside =
            row_of(ui, child)->kind == ROW_THREAD && view_state_loop(&ui->view) != NO_INDEX;
        double ms = beside ? 0 : boxes[child].width_ms;
        widest = ms > most_ms ? child : widest;
        most_ms = MAX(most_ms, ms);
    }
    return widest;
}

static bool is_within(const struct flame *flame, uint32_t box, uint32_t outer)
{
    return box >= outer && box < flame->boxes.items[outer].end;
}

/* The box of a row; if that has no work in this span, that of its nearest ancestor that has. */
static uint32_t find_nearest(const struct ui *ui, uint64_t id)
{
    const struct row *row = row_find(ui->view.figures, id);
    while (row && !find_box(ui, row->id))
        row = row_parent(ui->view.figures, row);
    return row ? find_box(ui, row->id) : 0;
}

static void arrange(struct ui *ui, UNUSED enum redo redo)
{
    struct flame_page *page = &ui->flame;
    const struct list *list = &ui->lists[PAGE_SCOPES];
    flame_build(&page->layout, ui->view.figures, ui->view.span);
    if (!page->layout.boxes.count)
        return;
    page->zoom = find_nearest(ui, page->zoom_id);
    page->selected = list->moved ? find_nearest(ui, list->selected_id) : 0;
    if (!page->selected)
        page->selected = widest_child(ui, page->zoom);
    while (!is_within(&page->layout, page->selected, page->zoom))
        page->zoom = page->layout.boxes.items[page->zoom].parent;
}

static void zoom_to(struct ui *ui, uint32_t box)
{
    ui->flame.zoom = box;
    ui->flame.zoom_id = box ? row_of(ui, box)->id : 0;
}

static void select_box(struct ui *ui, uint32_t box)
{
    struct flame_page *page = &ui->flame;
    if (!box)
        return;
    page->selected = box;
    ui->lists[PAGE_SCOPES].selected_id = row_of(ui, box)->id;
    ui->lists[PAGE_SCOPES].moved = true;
    while (!is_within(&page->layout, box, page->zoom))
        zoom_to(ui, page->layout.boxes.items[page->zoom].parent);
}

bool flame_keep_selection(struct ui *ui)
{
    if (ui->flame.layout.boxes.count)
        select_box(ui, ui->flame.selected);
    return ui->flame.layout.boxes.count;
}

static struct flame_cells cells_of(const struct flame_page *page, uint32_t box)
{
    return flame_cells(&page->layout, box, page->zoom, page->width);
}

static void move_by_rows(struct ui *ui, int steps)
{
    const struct flame *flame = &ui->flame.layout;
    if (!flame->boxes.count)
        return;
    uint32_t box = ui->flame.selected;
    for (; steps < 0 && flame->boxes.items[box].depth > 1; steps++)
        box = flame->boxes.items[box].parent;
    for (; steps > 0 && widest_child(ui, box) != box; steps--)
        box = widest_child(ui, box);
    select_box(ui, box);
}

/* It passes over boxes that are too narrow to see, and stays within the zoom. */
static void move_by_boxes(struct ui *ui, int direction)
{
    const struct flame_page *page = &ui->flame;
    const struct flame_box *boxes = page->layout.boxes.items;
    if (!page->layout.boxes.count)
        return;
    for (uint32_t box = page->selected + (uint32_t)direction;
         box < page->layout.boxes.count && is_within(&page->layout, box, page->zoom);
         box += (uint32_t)direction) {
        if (boxes[box].depth == boxes[page->selected].depth &&
            cells_of(page, box).end > cells_of(page, box).first) {
            select_box(ui, box);
            return;
        }
    }
}

static void zoom(struct ui *ui, int direction)
{
    const struct flame_page *page = &ui->flame;
    if (!flame_keep_selection(ui))
        return;
    const struct flame_box *boxes = page->layout.boxes.items;
    uint32_t box = page->zoom;
    /* Past those of the same width, or the key would seem to do nothing. */
    if (direction < 0) {
        while (box && boxes[box].width_ms < 1.01 * boxes[page->zoom].width_ms)
            box = boxes[box].parent;
    } else {
        box = page->selected;
        while (box != page->zoom &&
               1.01 * boxes[boxes[box].parent].width_ms < boxes[page->zoom].width_ms)
            box = boxes[box].parent;
    }
    zoom_to(ui, box);
}

static void fit(struct ui *ui)
{
    if (flame_keep_selection(ui))
        zoom_to(ui, ui->flame.zoom == ui->flame.selected ? 0 : ui->flame.selected);
}

static void click(struct ui *ui, int x, int y)
{
    const struct flame_page *page = &ui->flame;
    for (uint32_t box = 1; box < page->layout.boxes.count; box++) {
        struct flame_cells cells = cells_of(page, box);
        if ((int)page->layout.boxes.items[box].depth != y - page->top + page->scroll ||
            y < page->top || x < cells.first || x >= cells.end)
            continue;
        if (box == page->selected)
            fit(ui);
        select_box(ui, box);
        return;
    }
}

/* The selection always shows, if only as one cell. */
static struct flame_cells drawn_cells(const struct flame_page *page, uint32_t box,
                                      const struct canvas *canvas)
{
    struct flame_cells cells = cells_of(page, box);
    int line = (int)page->layout.boxes.items[box].depth - page->scroll;
    if (line < 0 || line >= canvas->height)
        return (struct flame_cells){0, 0};
    if (box == page->selected && cells.end == cells.first) {
        cells.first = MIN(cells.first, page->width - 1);
        cells.end = cells.first + 1;
    }
    return cells;
}

static struct label share_label(const struct flame *flame, uint32_t box)
{
    double percent = 100 * flame->boxes.items[box].width_ms / flame->boxes.items->width_ms;
    return label_format(percent < 0.95 ? "%.1f%%" : "%.0f%%", percent);
}

static void paint_box(const struct ui *ui, uint32_t box, struct label name, struct canvas *canvas)
{
    const struct flame_page *page = &ui->flame;
    struct flame_cells cells = drawn_cells(page, box, canvas);
    bool sampled = box && row_is_estimate(row_of(ui, box));
    enum style style = box == page->selected      ? STYLE_SELECTED
                       : box < page->zoom || !box ? STYLE_HEADING
                       : sampled                  ? STYLE_FUNCTION
                                                  : STYLE_SCOPE;
    canvas->line = (int)page->layout.boxes.items[box].depth - page->scroll;
    canvas->x = cells.first;
    int room = cells.end - cells.first - 2;
    if (room < 0) {
        canvas_put(canvas, style, "│");
        return;
    }
    struct label shared = label_format("%s %s%s", name.text, sampled ? "~" : "",
                                       share_label(&page->layout, box).text);
    struct text text = {0};
    text_add(&text, box == page->selected ? "›" : "[");
    int used =
        label_write(box && label_width(shared.text) <= room ? shared.text : name.text, &text);
    for (int i = used; i < room; i++)
        text_add(&text, i == used && used ? " " : sampled ? "·" : "─");
    text_add(&text, "]");
    canvas_put(canvas, style, text_string(&text));
    text_free(&text);
}

static struct label top_label(const struct ui *ui)
{
    return label_format("all work%s, %s",
                        view_state_has_several_threads(&ui->view) ? " of all threads" : "",
                        label_duration(ui->flame.layout.boxes.items->width_ms).text);
}

/* Half the lines are for what lies under the selection, where there is that much. */
static void scroll_to_selection(struct flame_page *page, int height)
{
    const struct flame_box *boxes = page->layout.boxes.items;
    int depth = (int)boxes[page->selected].depth, deepest = depth;
    for (uint32_t box = page->selected; box < boxes[page->selected].end; box++)
        if (cells_of(page, box).end > cells_of(page, box).first)
            deepest = MAX(deepest, (int)boxes[box].depth);
    page->scroll = MAX(0, MIN(deepest, depth + height / 2) + 1 - height);
    page->scroll = MIN(page->scroll, depth);
}

static void paint(struct ui *ui, struct canvas *canvas)
{
    struct flame_page *page = &ui->flame;
    size_t count = page->layout.boxes.count;
    if (!count) {
        canvas_note(canvas, "There was no work in this time.");
        return;
    }
    page->width = canvas->width;
    page->top = canvas->top;
    scroll_to_selection(page, canvas->height);

    name_list names = {0};
    ARRAY(uint32_t) drawn = {0};
    for (uint32_t box = 0; box < count; box++) {
        struct flame_cells cells = drawn_cells(page, box, canvas);
        int room = cells.end - cells.first - 2;
        if (cells.end == cells.first)
            continue;
        *or_die(array_push(&drawn)) = box;
        names_add(&names,
                  room < LEAST_NAME ? ""
                  : box             ? row_of(ui, box)->name
                                    : top_label(ui).text,
                  MAX(room, 0), false);
    }
    /* The selection comes last, as it may cover a neighbour's cell. */
    for (size_t i = 0; i < drawn.count; i++)
        if (drawn.items[i] != page->selected)
            paint_box(ui, drawn.items[i], names_cut(&names, i), canvas);
    for (size_t i = 0; i < drawn.count; i++)
        if (drawn.items[i] == page->selected)
            paint_box(ui, drawn.items[i], names_cut(&names, i), canvas);
    array_free(&drawn);
    names_free(&names);
}

static void describe(const struct ui *ui, int width, struct line *status, struct line *caution)
{
    if (ui->flame.layout.boxes.count)
        scope_describe(ui, row_of(ui, ui->flame.selected), width, status, caution);
}

const struct page flame_page = {
    .title = "flame",
    .hints = "Arrows select  z fit  +- zoom  Enter details  w *  Esc back  S sample  t thread  "
             "Space *  1-8 views",
    .chart = &(const struct chart){move_by_rows, move_by_boxes, zoom, fit, click},
    .arrange = arrange,
    .paint = paint,
    .describe = describe,
};
