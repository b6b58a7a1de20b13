/* Gathers summaries by run, writes them, and notes how each run ended. */
#include "viewer/store/recorder.h"

#include "viewer/base/keyed.h"
#include "viewer/store/roll_up.h"

#include <time.h>

enum {
    MOST_GATHERED_BYTES = 8 << 20
};

struct gathered_run {
    ARRAY(struct heard_summary) summaries;
};

/* When the summary came; in a recording, when it would have come. */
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
    struct gathered_run *run = keyed_item(&recorder->gathered, &recorder->places, id);
    *or_die(array_push(&run->summaries)) = (struct heard_summary){
        summary_hold(arrival->summary), or_die(strndup(arrival->json, arrival->json_length)),
        heard_ms(arrival)};
    recorder->summary_count++;
    recorder->gathered_bytes += arrival->json_length + summary_bytes(arrival->summary);
    if (recorder->gathered_bytes > MOST_GATHERED_BYTES)
        recorder_flush(recorder, arrival->received_ns);
}

static int latest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct heard_summary *)left)->summary->sequence;
    uint64_t b = ((const struct heard_summary *)right)->summary->sequence;
    return (a < b) - (a > b);
}

static void write_gathered(struct recorder *recorder, struct gathered_run *run)
{
    struct heard_summary *heard = run->summaries.items;
    qsort(heard, run->summaries.count, sizeof *heard, latest_first);
    run_write(recorder->store, heard, run->summaries.count, &recorder->scratch);

    for (size_t i = 0; i < run->summaries.count; i++) {
        summary_free(heard[i].summary);
        free(heard[i].json);
    }
    array_free(&run->summaries);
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
    sql_script(store, "BEGIN IMMEDIATE");
    ARRAY_FOR_EACH (run, &recorder->gathered)
        write_gathered(recorder, run);
    ARRAY_FOR_EACH (process, &recorder->fleet.processes)
        if (process_state(*process, now_ns) == PROCESS_GONE)
            note_ending(store, *process, process_state_name(PROCESS_GONE));
    if (recorder->gathered.count && now_ns >= recorder->roll_up_ns && !roll_up_ended_runs(store))
        recorder->roll_up_ns = now_ns + RUN_AGE_STEP_S * UINT64_C(1000000000);
    sql_script(store, "COMMIT");

    /* Their ends are stored. A while longer, so that a copy by a slower route is no new run. */
    fleet_forget_ended(&recorder->fleet, 60 * UINT64_C(1000000000), now_ns);
    recorder->gathered.count = recorder->gathered_bytes = 0;
    map_free(&recorder->places);
}

void recorder_finish(struct recorder *recorder, uint64_t now_ns)
{
    struct store *store = recorder->store;
    recorder_flush(recorder, now_ns);
    sql_script(store, "BEGIN IMMEDIATE");
    ARRAY_FOR_EACH (process, &recorder->fleet.processes) {
        const char *gone = process_state_name(PROCESS_GONE);
        if (!(*process)->summary->last)
            note_ending(store, *process, (*process)->recorded ? gone : "unknown");
    }
    while (roll_up_ended_runs(store))
        sql_script(store, "COMMIT; BEGIN IMMEDIATE");
    sql_script(store, "COMMIT");

    fleet_free(&recorder->fleet);
    array_free(&recorder->gathered);
    reading_free(&recorder->scratch);
}
