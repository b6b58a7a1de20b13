/* What the rows mean that the sampler makes in place of a function. */
#include "protocol/report/stand_in.h"

static const struct stand_in {
    const char *name, *meaning;
} stand_ins[] = {
    {IN_STEP_NAME, "Ticks sample the same spots: allow perf, or make the period 0.1% longer"},
    {BEFORE_PERF_NAME, "It kept step with the tick, until a second timer could sample it"},
    {IN_KERNEL_NAME, "System calls and page faults, which this loop's samples cannot place"},
    {NO_CORE_NAME, "It could have run, but other threads or programs had the cores"},
    {UNKNOWN_CODE_NAME, "A library was just then loaded or unloaded, so a name could be wrong"},
    {UNKNOWN_CALLERS_NAME, "The stack is a fiber's, is very deep, or has no unwind data"},
    {THREAD_START_NAME, "What new threads did in their first 10 to 30 ms, before any sample"},
    {NO_SIGNAL_NAME, "The thread blocks the sampler's signal, or has a sandbox"},
};

static const struct stand_in *find(const struct row *row)
{
    for (size_t i = 0; row->kind == ROW_FUNCTION && i < COUNT_OF(stand_ins); i++)
        if (strcmp(row->name, stand_ins[i].name) == 0)
            return &stand_ins[i];
    return NULL;
}

const char *stand_in_meaning(const struct row *row)
{
    const struct stand_in *found = find(row);
    return found ? found->meaning : NULL;
}

void stand_ins_write(const row_list *rows, struct text *out)
{
    bool written[COUNT_OF(stand_ins)] = {0};
    ARRAY_FOR_EACH (listed, rows) {
        const struct stand_in *found = find(listed->row);
        if (!found || written[found - stand_ins])
            continue;
        written[found - stand_ins] = true;
        text_addf(out, "%s: %s.\n", found->name, found->meaning);
    }
}
