/* The roll-up policy, which docs/database.md states for users. */
#include "viewer/store/roll_up.h"

#include "viewer/base/or_die.h"

#include <math.h>

enum {
    DAY_S = 24 * 3600,
    TIER_COUNT = 4,
    DROPS_AT_A_TIME = 2000,
};

/* Widths are powers of two, so that each stretch lies within one of the next tier. */
struct tier {
    int64_t age_s, width_s;
    int64_t least; /* a short run gets narrower stretches, to keep at least this many */
};

#define TABLE_SQL(table)                                                                      \
    .latest = "SELECT max(sequence) FROM " table " WHERE run = ? AND second BETWEEN ? AND ?", \
    .clear = "DELETE FROM " table " WHERE run = ? AND second BETWEEN ? AND ?",                \
    .list = "SELECT second FROM " table " WHERE run = ? ORDER BY second"

static const struct policy {
    struct tier tiers[TIER_COUNT];
    const char *latest, *clear, *list;
} policies[THINNED_TABLE_COUNT] = {
    [TABLE_READINGS] = {{{0, 1, 1},
                         {ROLL_UP_FIRST_AGE_S, 64, 128},
                         {2 * DAY_S, 1024, 16},
                         {32 * DAY_S, INT64_MAX, 16}},
                        TABLE_SQL("readings")},
    [TABLE_SUMMARIES] = {{{0, 64, 16},
                          {ROLL_UP_FIRST_AGE_S, 4096, 16},
                          {2 * DAY_S, 65536, 4},
                          {32 * DAY_S, INT64_MAX, 4}},
                         TABLE_SQL("summaries")},
};

/* Seconds, both included. */
struct stretch {
    int64_t first, last;
};

static struct stretch stretch_of(const struct policy *policy, const struct run_age *age,
                                 int64_t second)
{
    for (const struct tier *tier = &policy->tiers[TIER_COUNT - 1];; tier--) {
        int64_t most =
            1LL << (63 - __builtin_clzll((uint64_t)(age->last_second / tier->least) | 1));
        int64_t width = most < tier->width_s ? most : tier->width_s;
        int64_t last = (second + width - 1) / width * width;
        if (tier == policy->tiers || age->now_second - last >= tier->age_s)
            return (struct stretch){last - width + 1, last};
    }
}

bool roll_up_admit(struct store *store, enum thinned_table table, const struct run_age *age,
                   int64_t second, uint64_t sequence)
{
    const struct policy *policy = &policies[table];
    struct stretch stretch = stretch_of(policy, age, second);
    sqlite3_stmt *row = sql_query(store, policy->latest, SQL_INT(age->run), SQL_INT(stretch.first),
                                  SQL_INT(stretch.last));
    double latest = sql_row(store, row) ? sql_real(row, 0) : NAN;
    sqlite3_reset(row);
    if (latest >= (double)sequence)
        return false;
    if (!isnan(latest))
        sql_run(store, policy->clear, SQL_INT(age->run), SQL_INT(stretch.first),
                SQL_INT(stretch.last));
    return true;
}

static size_t roll_up_table(struct store *store, const struct policy *policy,
                            const struct run_age *age)
{
    ARRAY(int64_t) superseded = {0};
    int64_t earlier = 0;
    for (sqlite3_stmt *row = sql_query(store, policy->list, SQL_INT(age->run));
         sql_row(store, row);) {
        int64_t second = sqlite3_column_int64(row, 0);
        if (earlier >= stretch_of(policy, age, second).first)
            *or_die(array_push(&superseded)) = earlier;
        earlier = second;
    }
    ARRAY_FOR_EACH (second, &superseded)
        sql_run(store, policy->clear, SQL_INT(age->run), SQL_INT(*second), SQL_INT(*second));
    size_t count = superseded.count;
    array_free(&superseded);
    return count;
}

/* A frame keeps its first lane, which says that it has had its detail. */
static void roll_up_timelines(struct store *store, int64_t run, double first_age_ms)
{
    ARRAY(int64_t) dropped = {0};
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT id FROM slow_frames WHERE run = ?1"
        " AND EXISTS (SELECT 1 FROM slow_frame_calls WHERE slow_frame = id)"
        " AND id NOT IN (SELECT id" WORST_FRAMES_FIRST " LIMIT ?2)"
        " AND (uptime_ms < ?3 OR"
        "  id NOT IN (SELECT id FROM slow_frames WHERE run = ?1 ORDER BY number DESC LIMIT ?4))",
        SQL_INT(run), SQL_INT(ROLL_UP_WORST_TIMELINES), SQL_REAL(first_age_ms),
        SQL_INT(ROLL_UP_LATEST_TIMELINES));
    while (sql_row(store, row))
        *or_die(array_push(&dropped)) = sqlite3_column_int64(row, 0);
    ARRAY_FOR_EACH (id, &dropped) {
        sql_run(store, "DELETE FROM slow_frame_calls WHERE slow_frame = ?", SQL_INT(*id));
        sql_run(store, "DELETE FROM slow_frame_lanes WHERE slow_frame = ? AND lane > 1",
                SQL_INT(*id));
    }
    array_free(&dropped);
}

size_t roll_up_run(struct store *store, const struct run_age *age)
{
    double first_age_ms = 1000.0 * (double)(age->now_second - ROLL_UP_FIRST_AGE_S);
    sql_run(store,
            "DELETE FROM slow_frames WHERE run = ?1 AND uptime_ms < ?2"
            " AND id NOT IN (SELECT id" WORST_FRAMES_FIRST " LIMIT ?3)",
            SQL_INT(age->run), SQL_REAL(first_age_ms), SQL_INT(ROLL_UP_WORST_FRAMES));
    roll_up_timelines(store, age->run, first_age_ms);
    return roll_up_table(store, &policies[TABLE_READINGS], age) +
           roll_up_table(store, &policies[TABLE_SUMMARIES], age);
}

bool roll_up_ended_runs(struct store *store)
{
    run_ages due = run_ages_due(store);
    size_t done = 0;
    for (size_t dropped = 0; done < due.count && dropped < DROPS_AT_A_TIME; done++) {
        dropped += 1 + roll_up_run(store, &due.items[done]);
        run_age_save(store, &due.items[done]);
    }
    bool more = done < due.count;
    array_free(&due);
    return more && !store_error(store);
}
