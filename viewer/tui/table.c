/* A small table with no selection, as a part of a page. */
#include "viewer/tui/table.h"

#include <sys/param.h>

void table_column_limit(struct table_column *column, int longest)
{
    int needed = longest ? MAX(longest, (int)strlen(column->title)) : 0;
    column->most = MIN(column->most, needed);
    column->wanted = MIN(column->wanted, needed);
}

static void measure_column(const struct table *table, struct table_column *column)
{
    int longest = 0;
    column->width = column->most;
    for (size_t row = 0; row < table->row_count && longest < column->most; row++) {
        int width = label_width(table->cell(table->context, row, column).label.text);
        longest = MAX(longest, width);
    }
    table_column_limit(column, longest);
}

void table_paint(const struct table *table, struct canvas *canvas)
{
    int left = canvas->x;
    struct table_layout layout = {
        .columns = {table->columns, table->column_count, 0}, .gap = 1, .sort = -1, .clipped = true};
    ARRAY_FOR_EACH (column, &layout.columns)
        if (column->most)
            measure_column(table, column);
    table_layout_fit(&layout, canvas->width - left + layout.gap);

    ARRAY_FOR_EACH (column, &layout.columns)
        if (column->width)
            canvas_cell(canvas, STYLE_FAINT, column->width, column->align, column->title);
    canvas_next_line(canvas);
    for (size_t row = 0; row < table->row_count; row++) {
        canvas->x = left;
        ARRAY_FOR_EACH (column, &layout.columns) {
            if (!column->width || !canvas_line_is_visible(canvas))
                continue;
            struct cell cell = table->cell(table->context, row, column);
            canvas_cell(canvas, cell.style, column->width, column->align, cell.label.text);
        }
        canvas_next_line(canvas);
    }
}
