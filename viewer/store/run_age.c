/* Works out a run's age so that no one wrong clock can make it too high. */
#include "viewer/store/run_age.h"

#include "viewer/base/or_die.h"

#include <math.h>

/* Uptime counts only as far as the run's wall clock, or its number of summaries, confirms it. */
#define CONFIRMED_UPTIME_MS \
    "min(uptime_ms, max(ended_ms - 1.0 * started_ms, 500.0 * sequence) + 64000)"

/* An older run changes tier less often, so it is next due when its age has grown by 1/16. */
enum {
    DUE_ONE_IN = 16
};

enum {
    BY_PROGRAM_CLOCK,
    BY_RECORDER_CLOCK,
    CLOCK_COUNT,
};

struct interval {
    double from_ms, to_ms;
};

/* The times at which some run was being recorded. */
struct coverage {
    ARRAY(struct interval) intervals; /* disjoint, the latest first */
    double total_ms;
};

int64_t run_second(double uptime_ms)
{
    /* Summaries come near whole and half seconds, so the boundary lies between those. */
    return (int64_t)fmax(ceil((uptime_ms - 250) / 1000), 1);
}

static struct run_age age_of(int64_t run, double uptime_ms, double confirmed_ms, int64_t silent_s)
{
    return (struct run_age){run, run_second(uptime_ms), run_second(confirmed_ms) + silent_s,
                            silent_s};
}

struct run_age run_age_load(struct store *store, int64_t run)
{
    struct run_age age = age_of(run, 0, 0, 0);
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT uptime_ms, " CONFIRMED_UPTIME_MS ","
                                  " (roll_up_ms - heard_ms) / 1000 - ? FROM runs WHERE id = ?",
                                  SQL_INT(RUN_AGE_STEP_S), SQL_INT(run));
    while (sql_row(store, row)) {
        int64_t due_s = sqlite3_column_int64(row, 2);
        age = age_of(run, sqlite3_column_double(row, 0), sqlite3_column_double(row, 1),
                     due_s - due_s / (DUE_ONE_IN + 1));
    }
    return age;
}

void run_age_save(struct store *store, const struct run_age *age)
{
    int64_t due_s = age->silent_s + age->silent_s / DUE_ONE_IN + RUN_AGE_STEP_S;
    sql_run(store, "UPDATE runs SET roll_up_ms = heard_ms + 1000 * ? WHERE id = ?", SQL_INT(due_s),
            SQL_INT(age->run));
}

/* Runs mostly come latest first, so both of these work from the end of the list. */
static double coverage_after_ms(const struct coverage *coverage, double time_ms)
{
    const struct interval *intervals = coverage->intervals.items;
    double after_ms = coverage->total_ms;
    for (size_t i = coverage->intervals.count; i-- > 0 && intervals[i].from_ms < time_ms;)
        after_ms -= fmin(intervals[i].to_ms, time_ms) - intervals[i].from_ms;
    return after_ms;
}

static void coverage_add(struct coverage *coverage, struct interval added)
{
    size_t count = coverage->intervals.count, end = count;
    or_die(array_push(&coverage->intervals));
    struct interval *intervals = coverage->intervals.items;
    while (end > 0 && intervals[end - 1].to_ms < added.from_ms)
        end--;
    size_t first = end;
    while (first > 0 && intervals[first - 1].from_ms <= added.to_ms) {
        const struct interval *joined = &intervals[--first];
        coverage->total_ms -= joined->to_ms - joined->from_ms;
        added.from_ms = fmin(added.from_ms, joined->from_ms);
        added.to_ms = fmax(added.to_ms, joined->to_ms);
    }
    memmove(intervals + first + 1, intervals + end, (count - end) * sizeof *intervals);
    intervals[first] = added;
    coverage->intervals.count = first + 1 + count - end;
    coverage->total_ms += added.to_ms - added.from_ms;
}

/* Only runs that were stored later age a run, which guards it against a clock that was behind.
 * They age it only by the time for which they were recorded, which guards it against one that was
 * ahead. The lower of two clocks' answers guards it against a step in the middle of a run. */
static void add_due_of_program(struct store *store, const char *program, run_ages *due)
{
    struct coverage later[CLOCK_COUNT] = {0};
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT id, uptime_ms, " CONFIRMED_UPTIME_MS ","
                                  " started_ms, heard_ms, roll_up_ms - heard_ms,"
                                  " (SELECT uptime_ns / 1e6 FROM readings WHERE run = runs.id"
                                  "  ORDER BY second LIMIT 1)"
                                  " FROM runs WHERE program = ? ORDER BY id DESC",
                                  SQL_TEXT(program));
    while (sql_row(store, row)) {
        double confirmed_ms = sql_real(row, 2), recorded_ms = confirmed_ms - sql_real(row, 6);
        if (!(recorded_ms > 0))
            continue; /* it has one sample, so nothing to merge */
        double end_ms[CLOCK_COUNT] = {[BY_PROGRAM_CLOCK] = sql_real(row, 3) + confirmed_ms,
                                      [BY_RECORDER_CLOCK] = sql_real(row, 4)};
        double silent_ms = INFINITY;
        for (int clock = 0; clock < CLOCK_COUNT; clock++) {
            silent_ms = fmin(silent_ms, coverage_after_ms(&later[clock], end_ms[clock]));
            coverage_add(&later[clock],
                         (struct interval){end_ms[clock] - recorded_ms, end_ms[clock]});
        }
        if (silent_ms >= sql_real(row, 5))
            *or_die(array_push(due)) = age_of(sqlite3_column_int64(row, 0), sql_real(row, 1),
                                              confirmed_ms, (int64_t)(silent_ms / 1000));
    }
    for (int clock = 0; clock < CLOCK_COUNT; clock++)
        array_free(&later[clock].intervals);
}

run_ages run_ages_due(struct store *store)
{
    run_ages due = {0};
    sqlite3_stmt *row = sql_query(store, "SELECT DISTINCT program FROM runs");
    while (sql_row(store, row))
        add_due_of_program(store, sql_text(row, 0), &due);
    return due;
}
