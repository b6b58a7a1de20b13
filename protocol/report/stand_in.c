/* What the rows mean that the sampler makes in place of a function. */
#include "protocol/report/stand_in.h"

const char *stand_in_meaning(const struct row *row)
{
    static const struct {
        const char *name, *meaning;
    } all[] = {
        {IN_STEP_NAME, "Ticks always sample the same spots: make the loop's period 0.1% longer"},
        {"(waiting for a core)", "It could have run, but other threads or programs had the cores"},
        {"(unknown code)", "A library was just then loaded or unloaded, so a name could be wrong"},
        {"(unknown callers)", "The stack is a fiber's, is very deep, or has no unwind data"},
        {"(thread start)", "What new threads did in their first 10 to 30 ms, before any sample"},
        {"(cannot be interrupted)", "The thread blocks the sampler's signal, or has a sandbox"},
    };
    for (size_t i = 0; row->kind == ROW_FUNCTION && i < COUNT_OF(all); i++)
        if (strcmp(row->name, all[i].name) == 0)
            return all[i].meaning;
    return NULL;
}

void stand_ins_write(const row_list *rows, struct text *out)
{
    size_t start = text_length(out);
    ARRAY_FOR_EACH (listed, rows) {
        const char *meaning = stand_in_meaning(listed->row);
        if (meaning && !strstr(text_string(out) + start, meaning))
            text_addf(out, "%s: %s.\n", listed->row->name, meaning);
    }
}
