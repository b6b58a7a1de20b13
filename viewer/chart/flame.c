/* The layout of a flame graph. */
#include "viewer/chart/flame.h"

#include "viewer/base/or_die.h"

#include <math.h>

#define NO_WORK_MS 1e-7 /* what rounding may leave of a row that only groups idle ones */

struct row_work {
    double children_total_ms, children_work_ms, work_ms;
};

struct builder {
    struct flame *flame;
    const struct figures *figures;
    struct row_work *work;           /* by row, then one for all */
    ARRAY(struct flame_box) pending; /* a stack, with the next box on top */
};

static void weigh_rows(const struct figures *figures, enum span span, struct row_work *work)
{
    for (size_t i = figures->rows.count; i--;) {
        const struct row *row = &figures->rows.items[i];
        double total_ms = fmax(row->in[span].total_ms, 0);
        double own_ms = row->idle ? 0 : fmax(total_ms - work[i].children_total_ms, 0);
        work[i].work_ms = own_ms + work[i].children_work_ms;
        struct row_work *above = &work[row->parent == NO_INDEX ? figures->rows.count : row->parent];
        above->children_total_ms += total_ms;
        above->children_work_ms += work[i].work_ms;
    }
}

static int compare_backwards(const void *left, const void *right, void *context)
{
    const struct row *rows = context;
    const struct row *a = &rows[((const struct flame_box *)left)->row];
    const struct row *b = &rows[((const struct flame_box *)right)->row];
    int order = strcmp(b->name, a->name);
    return order ? order : (b->id > a->id) - (b->id < a->id);
}

static void push_children(struct builder *builder, uint32_t index)
{
    const struct flame_box *box = &builder->flame->boxes.items[index];
    struct row *rows = builder->figures->rows.items;
    size_t base = builder->pending.count;
    uint32_t row = box->row == NO_INDEX ? builder->figures->first_row : rows[box->row].first_child;
    for (; row != NO_INDEX; row = rows[row].next_sibling)
        if (builder->work[row].work_ms > NO_WORK_MS)
            *or_die(array_push(&builder->pending)) = (struct flame_box){
                row, index, .depth = box->depth + 1, .width_ms = builder->work[row].work_ms};
    struct flame_box *children = builder->pending.items + base;
    qsort_r(children, builder->pending.count - base, sizeof *children, compare_backwards, rows);
    double start_ms = box->start_ms;
    for (size_t i = builder->pending.count - base; i--; start_ms += children[i].width_ms)
        children[i].start_ms = start_ms;
}

void flame_build(struct flame *flame, const struct figures *figures, enum span span)
{
    struct builder builder = {
        flame, figures, or_die(calloc(figures->rows.count + 1, sizeof *builder.work)), {0}};
    weigh_rows(figures, span, builder.work);
    flame->boxes.count = 0;
    double all_ms = builder.work[figures->rows.count].children_work_ms;
    if (all_ms > NO_WORK_MS)
        *or_die(array_push(&builder.pending)) =
            (struct flame_box){NO_INDEX, NO_INDEX, .width_ms = all_ms};
    while (builder.pending.count) {
        *or_die(array_push(&flame->boxes)) = builder.pending.items[--builder.pending.count];
        push_children(&builder, (uint32_t)flame->boxes.count - 1);
    }
    for (uint32_t i = (uint32_t)flame->boxes.count; i--;) {
        struct flame_box *box = &flame->boxes.items[i];
        box->end = box->end ? box->end : i + 1;
        if (box->parent != NO_INDEX && !flame->boxes.items[box->parent].end)
            flame->boxes.items[box->parent].end = box->end;
    }
    array_free(&builder.pending);
    free(builder.work);
}

void flame_free(struct flame *flame)
{
    array_free(&flame->boxes);
}

struct flame_cells flame_cells(const struct flame *flame, uint32_t box, uint32_t zoom, int width)
{
    const struct flame_box *own = &flame->boxes.items[box], *whole = &flame->boxes.items[zoom];
    if (box <= zoom)
        return (struct flame_cells){0, zoom < own->end ? width : 0};
    if (box >= whole->end)
        return (struct flame_cells){0, 0};
    double from_ms = own->start_ms - whole->start_ms, per_ms = width / whole->width_ms;
    return (struct flame_cells){(int)lround(from_ms * per_ms),
                                (int)lround((from_ms + own->width_ms) * per_ms)};
}
