/* Gathers summaries by run, writes them, and notes how each run ended. */
#include "viewer/store/recorder.h"

#include "viewer/base/or_die.h"
#include "viewer/store/roll_up.h"

#include <time.h>

enum {
    MOST_PENDING_BYTES = 8 << 20,
    /* A file can bring a month of summaries in seconds, which would swell the database. */
    IMPORTED_PER_ROLL_UP = 1024,
};

/* Now; or for a summary from a file, its own time, unless that is in the future. */
static int64_t heard_ms(const struct arrival *arrival)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    int64_t sent_ms = (int64_t)arrival->summary->time_ms;
    return arrival->recorded && sent_ms < now_ms ? sent_ms : now_ms;
}

void recorder_add(struct recorder *recorder, const struct arrival *arrival)
{
    uint64_t id = process_id(arrival->summary);
    if (!map_find(&recorder->orders, id))
        or_die(map_put(&recorder->orders, id, recorder->orders.count));
    *or_die(array_push(&recorder->pending)) = (struct heard_summary){
        summary_hold(arrival->summary), or_die(strndup(arrival->json, arrival->json_length)),
        heard_ms(arrival), *map_find(&recorder->orders, id)};
    recorder->summary_count++;
    if (arrival->recorded && recorder->summary_count % IMPORTED_PER_ROLL_UP == 0)
        recorder->roll_up_ns = 0;
    recorder->pending_bytes += arrival->json_length + summary_bytes(arrival->summary);
    if (recorder->pending_bytes > MOST_PENDING_BYTES)
        recorder_flush(recorder, arrival->received_ns);
}

static int by_run_then_latest_first(const void *left, const void *right)
{
    const struct heard_summary *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->summary->sequence < b->summary->sequence) -
           (a->summary->sequence > b->summary->sequence);
}

static void write_pending(struct recorder *recorder)
{
    struct heard_summary *heard = recorder->pending.items;
    size_t count = recorder->pending.count;
    array_sort(&recorder->pending, by_run_then_latest_first);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && heard[end].order == heard[first].order)
            end++;
        struct written_run run =
            run_write(recorder->store, &heard[first], end - first, &recorder->scratch);
        if (run.renamed)
            shift_monitor_forget(&recorder->monitor, run.id);
        if (!summary_is_child(heard[first].summary))
            shift_monitor_note(&recorder->monitor, run.id, heard[end - 1].summary);
    }
    ARRAY_FOR_EACH (written, &recorder->pending) {
        summary_free(written->summary);
        free(written->json);
    }
    recorder->pending.count = recorder->pending_bytes = 0;
    map_free(&recorder->orders);
}

/* Another recorder may have heard more of the run since. */
static void note_ending(struct store *store, const struct process *process, const char *state)
{
    sql_run(store,
            "UPDATE runs SET state = ?1"
            " WHERE uid = ?2 AND sequence = ?3 AND state NOT IN (?1, 'exited', 'gone')",
            SQL_TEXT(state), SQL_TEXT(process->summary->run), SQL_INT(process->summary->sequence));
}

void recorder_flush(struct recorder *recorder, uint64_t now_ns)
{
    struct store *store = recorder->store;
    bool has_pending = recorder->pending.count;
    sql_script(store, "BEGIN IMMEDIATE");
    if (has_pending)
        write_pending(recorder);
    ARRAY_FOR_EACH (process, &recorder->fleet.processes)
        if (!(*process)->summary->last && process_has_ended(*process, now_ns))
            note_ending(store, *process, process_state_name(process_state(*process, now_ns)));
    if (has_pending && now_ns >= recorder->roll_up_ns && !roll_up_ended_runs(store))
        recorder->roll_up_ns = now_ns + RUN_AGE_STEP_S * UINT64_C(1000000000);
    sql_script(store, "COMMIT; BEGIN");
    shift_monitor_update(&recorder->monitor, false, now_ns);
    sql_script(store, "COMMIT");

    fleet_forget_ended(&recorder->fleet, 60 * UINT64_C(1000000000), now_ns);
}

void recorder_finish(struct recorder *recorder, uint64_t now_ns)
{
    struct store *store = recorder->store;
    recorder_flush(recorder, now_ns);
    sql_script(store, "BEGIN IMMEDIATE");
    ARRAY_FOR_EACH (process, &recorder->fleet.processes) {
        struct process vanished = {.summary = (*process)->summary, .vanished = true};
        const char *ended = process_state_name(process_state(&vanished, now_ns));
        if (!(*process)->summary->last)
            note_ending(store, *process, (*process)->recorded ? ended : "unknown");
    }
    sql_script(store, "COMMIT; BEGIN");
    shift_monitor_update(&recorder->monitor, true, now_ns);
    sql_script(store, "COMMIT; BEGIN IMMEDIATE");
    while (roll_up_ended_runs(store))
        sql_script(store, "COMMIT; BEGIN IMMEDIATE");
    sql_script(store, "COMMIT");

    fleet_free(&recorder->fleet);
    array_free(&recorder->pending);
    scope_list_free(&recorder->scratch);
}
