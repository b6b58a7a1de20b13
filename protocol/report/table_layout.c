/* Fits a table's columns to a width, and writes a table as text. */
#include "protocol/report/table_layout.h"

#include <limits.h>
#include <sys/param.h>

struct table_cell {
    size_t start, length; /* in the table's text */
    int width;
};

/* Rank by rank, up to the first that does not fit whole. Returns the room that is left. */
static int admit_columns(struct table_layout *layout, int room)
{
    int last_rank = 0;
    ARRAY_FOR_EACH (column, &layout->columns) {
        column->width = 0;
        last_rank = MAX(last_rank, column->rank);
    }
    for (int rank = 0; rank <= last_rank; rank++) {
        ARRAY_FOR_EACH (column, &layout->columns) {
            if (!column->wanted || rank != (column->key == layout->sort ? 0 : column->rank))
                continue;
            if (column->wanted + layout->gap > room && (rank || layout->clipped)) {
                last_rank = rank;
                continue;
            }
            column->width = column->wanted;
            room -= column->width + layout->gap;
        }
    }
    return room;
}

void table_layout_fit(struct table_layout *layout, int room)
{
    room = admit_columns(layout, room);
    /* Too wide: the widest column that can shrink loses one at a time. */
    for (; room < 0; room++) {
        int no_column = 0, *widest = &no_column;
        ARRAY_FOR_EACH (column, &layout->columns)
            if (column->least && column->width > MAX(column->least, *widest))
                widest = &column->width;
        --*widest;
    }
    /* Room to spare: the columns that can grow take one each in turn. */
    for (int before = 0; room != before;) {
        before = room;
        ARRAY_FOR_EACH (column, &layout->columns) {
            if (room > 0 && column->width && column->width < column->most) {
                column->width++;
                room--;
            }
        }
    }
}

/* Returns its width. */
static int add_cell(struct text_table *table)
{
    struct table_cell *cell = array_push(&table->cells);
    if (!cell) {
        table->text.failed = true;
        return 0;
    }
    cell->start = cell == table->cells.items ? 0 : cell[-1].start + cell[-1].length;
    cell->length = text_length(&table->text) - cell->start;
    return cell->width = text_width(text_string(&table->text) + cell->start);
}

void text_table_add_column(struct text_table *table, struct table_column column, const char *title)
{
    struct table_column *added = array_push(&table->layout.columns);
    if (added)
        *added = column;
    table->text.failed |= !added;
    text_add(&table->text, title);
    add_cell(table);
}

void text_table_end_cell(struct text_table *table)
{
    int width = add_cell(table);
    if (!width || table->text.failed)
        return;
    size_t index = (table->cells.count - 1) % table->layout.columns.count;
    struct table_column *column = &table->layout.columns.items[index];
    width =
        MAX(width <= TEXT_TABLE_WIDEST ? width : column->least, table->cells.items[index].width);
    column->wanted = MAX(column->wanted, width);
}

void text_table_fit(struct text_table *table, int width)
{
    table->layout.gap = TEXT_TABLE_GAP;
    table_layout_fit(&table->layout, width ? width + TEXT_TABLE_GAP : INT_MAX);
}

void text_table_write_row(const struct text_table *table, size_t row, int indent, struct text *out)
{
    out->failed |= table->text.failed;
    int start = indent; /* of the next column */
    int written = 0;    /* spaces come only before a cell, so no line ends in them */
    for (size_t i = 0; i < table->layout.columns.count && !out->failed; i++) {
        const struct table_column *column = &table->layout.columns.items[i];
        const struct table_cell *cell = &table->cells.items[row * table->layout.columns.count + i];
        int from = column->align == ALIGN_RIGHT ? start + column->width - cell->width : start;
        start += column->width ? column->width + TEXT_TABLE_GAP : 0;
        if (!column->width || !cell->length)
            continue;
        if (written && written >= from) {
            text_add(out, "\n");
            written = 0;
        }
        const char *text = text_string(&table->text) + cell->start;
        text_add_spaces(out, (size_t)(from - written));
        text_add_bytes(out, text, cell->length);
        written = text[cell->length - 1] == '\n' ? 0 : from + cell->width;
    }
    text_add(out, "\n");
}

void text_table_free(struct text_table *table)
{
    array_free(&table->layout.columns);
    array_free(&table->cells);
    text_free(&table->text);
}
