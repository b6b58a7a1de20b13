/* prof_report: the plain table, from inside the program. */
#include "libprof/base/guard.h"
#include "libprof/collect/collector.h"
#include "libprof/lifecycle.h"
#include "libprof/prof.h"
#include "libprof/publish/host.h"
#include "protocol/report/table.h"

#include <errno.h>
#include <fenv.h>

static void write_report(struct text *text)
{
    GUARDED;
    /* Absent figures are NaN, on which a game may have asked to trap. */
    fenv_t callers;
    feholdexcept(&callers);
    struct summary *summary = collector_summarize(USE_REPORT);
    struct figures figures = {0};
    if (summary)
        summary->single_threaded &= host_is_single_threaded();
    struct figures_request request = {TREE_PATHS, NO_INDEX, HALF_CUT, .functions = true};
    struct text_report report = {summary && summary_stalled(summary) ? "stalled" : "running",
                                 .sort = COLUMN_SHARE};
    if (summary && figures_compute(&figures, summary, request))
        table_write(&figures, &report, text);
    else
        text->failed = true;
    figures_free(&figures);
    summary_free(summary);
    fesetenv(&callers);
}

void prof_report(FILE *stream)
{
    if (!stream)
        return;
    int error = errno;
    struct text text = {0};
    lifecycle_prepare();
    if (lifecycle_has_memory())
        write_report(&text);
    else
        fputs("libprof: no report in a child that was made without fork\n", stream);
    fputs(text.failed ? "libprof: out of memory\n" : text_string(&text), stream);
    errno = error;
    GUARDED;
    text_free(&text);
}
