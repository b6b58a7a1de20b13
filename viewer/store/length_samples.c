/* The readings have only the work of frames. Their lengths come from the summaries that are kept,
 * which are fewer, but which every version has stored. */
#include "viewer/store/length_samples.h"

#include "protocol/codec.h"
#include "viewer/base/or_die.h"
#include "viewer/model/scope_list.h"
#include "viewer/store/sql.h"

#include <math.h>

/* NULL if it cannot be read. */
static struct summary *decode(sqlite3_stmt *row)
{
    struct text error = {0};
    const char *json = sql_text(row, 0);
    struct summary *summary = summary_decode(json, strlen(json), &error);
    text_free(&error);
    return summary;
}

/* NO_INDEX if it has no such loop of frames. */
static uint32_t find_by_path(const struct summary *summary, const char *loop_path)
{
    if (strcmp(loop_path, FRAME_PATH) == 0)
        return leading_frame_loop(summary);
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (loop_has_frames(summary, i) &&
            strcmp(summary->threads.items[i].name, loop_path + sizeof FRAME_PATH) == 0)
            return i;
    return NO_INDEX;
}

static uint32_t find_by_number(const struct summary *summary, int64_t number)
{
    for (uint32_t i = 0; i < summary->threads.count; i++)
        if (loop_has_frames(summary, i) && loop_number(summary, i) == number)
            return i;
    return NO_INDEX;
}

/* The run's latest summary; NULL if it has no such loop. The first schema stored no loops. */
static struct summary *latest_with(struct store *store, const struct past_run *run,
                                   const char *loop_path, uint32_t *thread)
{
    struct summary *summary = past_run_summary(store, run->id);
    int64_t number = sql_integer(store, "SELECT number FROM loops WHERE run = ? AND path = ?",
                                 SQL_INT(run->id), SQL_TEXT(loop_path));
    *thread = !summary ? NO_INDEX
              : number ? find_by_number(summary, number)
                       : find_by_path(summary, loop_path);
    if (*thread != NO_INDEX)
        return summary;
    summary_free(summary);
    return NULL;
}

/* Of the whole run so far. */
static struct cost length_of(const struct summary *summary, uint32_t number)
{
    uint32_t thread = find_by_number(summary, number);
    if (thread == NO_INDEX)
        return (struct cost){0};
    const struct frame_counters *frames = &summary->threads.items[thread].frames[SPAN_RUN];
    return (struct cost){frames->length_ns / 1e6, (double)frames->work.count, COST_OF_ANY_FRAMES};
}

bool length_samples_add(struct store *store, const struct past_run *run, const char *loop_path,
                        const struct run_filter *filter, size_t most, scope_samples *samples)
{
    uint32_t thread;
    struct summary *latest = latest_with(store, run, loop_path, &thread);
    if (!latest)
        return false;
    uint32_t number = loop_number(latest, thread);
    summary_free(latest);

    int64_t left =
        sql_integer(store, "SELECT count(*) FROM summaries WHERE run = ?", SQL_INT(run->id));
    int64_t stride = 1 + left / (int64_t)most;
    struct cost before = {0};
    double from_ms = 0;
    sqlite3_stmt *row = sql_query(store, "SELECT json FROM summaries WHERE run = ? ORDER BY second",
                                  SQL_INT(run->id));
    while (sql_row(store, row)) {
        struct summary *summary = --left % stride ? NULL : decode(row);
        if (!summary)
            continue;
        struct cost now = length_of(summary, number);
        double to_ms = (double)summary->uptime_ns / 1e6;
        int64_t end_ms = (int64_t)summary->time_ms;
        struct sample time = {from_ms, to_ms, end_ms - (int64_t)(to_ms - from_ms)};
        if (now.units > before.units && end_ms > filter->since_ms &&
            time.time_ms < filter->until_ms)
            *or_die(array_push(samples)) = (struct scope_sample){
                run, time, {fmax(now.ms - before.ms, 0), now.units - before.units, now.loop}};
        before = now;
        from_ms = to_ms;
        summary_free(summary);
    }
    return true;
}

void length_samples_add_histogram(struct store *store, const struct past_run *run,
                                  const char *loop_path, struct histogram *histogram)
{
    uint32_t thread;
    struct summary *latest = latest_with(store, run, loop_path, &thread);
    const char *packed =
        latest ? latest->threads.items[thread].frames[SPAN_RUN].length_histogram : NULL;
    histogram_add_packed(histogram, packed ? packed : "");
    summary_free(latest);
}
