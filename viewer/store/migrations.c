/* Brings a database from the first schema to the latest. Each version only adds tables. So users'
 * queries keep their meaning, an older recorder can go on writing, and a reader can make up for an
 * older file with empty tables in memory. A new version is one more row in `migrations`. */
#include "viewer/store/sql.h"

#include "viewer/base/or_die.h"

struct migration {
    const char *const *tables; /* what follows CREATE TABLE; the last is NULL */
    const char *triggers;      /* and whatever else only a writer needs */
};

static const char *const tables_of_2[] = {
    "children (         -- the runs that are a forked child with one job\n"
    "  run INTEGER PRIMARY KEY REFERENCES runs, parent_pid INTEGER NOT NULL\n"
    ")",

    "loops (\n"
    "  run INTEGER NOT NULL REFERENCES runs,\n"
    "  number INTEGER NOT NULL,      -- 0 for the requests; loops of frames count from 1\n"
    "  path TEXT NOT NULL,           -- in totals and samples\n"
    "  thread TEXT NOT NULL,\n"
    "  kind TEXT NOT NULL,           -- frame or request\n"
    "  headline INTEGER NOT NULL, paced INTEGER NOT NULL, threads INTEGER,\n"
    "  start_ms REAL NOT NULL,       -- of its first frame, since the run began\n"
    "  per_second REAL,              -- summed over its threads\n"
    "  length_ms REAL, length_p50_ms REAL, length_p99_ms REAL, length_p999_ms REAL,\n"
    "  length_max_ms REAL,\n"
    "  PRIMARY KEY (run, number)\n"
    ") WITHOUT ROWID",

    "scope_units (      -- how paths are measured, in a run that has requests\n"
    "  run INTEGER NOT NULL REFERENCES runs, path_id INTEGER NOT NULL REFERENCES paths,\n"
    "  unit INTEGER NOT NULL REFERENCES paths, -- the loop or the kind of request\n"
    "  exposure INTEGER NOT NULL,    -- it can follow: 1 the mix of requests, 2 any traffic\n"
    "  PRIMARY KEY (run, path_id)\n"
    ") WITHOUT ROWID",

    "gauge_ranges (     -- over the whole run\n"
    "  run INTEGER NOT NULL REFERENCES runs, path TEXT NOT NULL, min REAL, max REAL,\n"
    "  PRIMARY KEY (run, path)\n"
    ") WITHOUT ROWID",

    "functions (        -- sampled in a scope's self time, over the whole run\n"
    "  run INTEGER NOT NULL REFERENCES runs,\n"
    "  path TEXT NOT NULL,           -- the scope's, or (no scope) THREAD\n"
    "  name TEXT NOT NULL,\n"
    "  percent REAL, self_percent REAL, -- of the scope's samples\n"
    "  total_ms REAL, self_ms REAL,  -- those parts of all its self time, sampled or not\n"
    "  sampled_ms REAL,              -- how much of that was sampled\n"
    "  PRIMARY KEY (run, path, name)\n"
    ") WITHOUT ROWID",

    "slow_frame_facts (\n"
    "  slow_frame INTEGER PRIMARY KEY REFERENCES slow_frames,\n"
    "  request TEXT,                 -- its path, if it is a request\n"
    "  reason TEXT,                  -- why it was off the CPU\n"
    "  disturbed INTEGER NOT NULL,   -- it was only preempted or stopped\n"
    "  usual_length_ms REAL,         -- only if it is slow by its length\n"
    "  only_worst INTEGER NOT NULL   -- it is not slow, but was its loop's worst\n"
    ")",

    "slow_frame_roles ( -- more about each row of slow_frame_scopes\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, rank INTEGER NOT NULL,\n"
    "  role TEXT NOT NULL, on_thread TEXT NOT NULL,\n"
    "  count INTEGER NOT NULL, usual_count REAL NOT NULL,\n"
    "  PRIMARY KEY (slow_frame, rank)\n"
    ") WITHOUT ROWID",

    "slow_frame_notes (\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, position INTEGER NOT NULL,\n"
    "  note TEXT NOT NULL,\n"
    "  PRIMARY KEY (slow_frame, position)\n"
    ") WITHOUT ROWID",

    "slow_frame_gauges (\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, position INTEGER NOT NULL,\n"
    "  path TEXT NOT NULL, value REAL,\n"
    "  PRIMARY KEY (slow_frame, position)\n"
    ") WITHOUT ROWID",

    "slow_frame_functions ( -- a tree: each is followed by its callees\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, position INTEGER NOT NULL,\n"
    "  depth INTEGER NOT NULL, name TEXT NOT NULL,\n"
    "  total_ms REAL NOT NULL, self_ms REAL NOT NULL,\n"
    "  PRIMARY KEY (slow_frame, position)\n"
    ") WITHOUT ROWID",

    "slow_frame_lanes ( -- the threads on its timeline; the first is its own\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, lane INTEGER NOT NULL,\n"
    "  name TEXT NOT NULL, tid INTEGER NOT NULL,\n"
    "  PRIMARY KEY (slow_frame, lane)\n"
    ") WITHOUT ROWID",

    "slow_frame_calls (\n"
    "  slow_frame INTEGER NOT NULL REFERENCES slow_frames, lane INTEGER NOT NULL,\n"
    "  position INTEGER NOT NULL, scope TEXT NOT NULL, depth INTEGER NOT NULL,\n"
    "  start_ns INTEGER NOT NULL, length_ns INTEGER NOT NULL,\n"
    "  count INTEGER NOT NULL,       -- of short calls; 0 for one long call\n"
    "  idle INTEGER NOT NULL,\n"
    "  PRIMARY KEY (slow_frame, lane, position)\n"
    ") WITHOUT ROWID",

    NULL,
};

static const char triggers_of_2[] =
    "CREATE TRIGGER run_deleted_2 AFTER DELETE ON runs BEGIN\n"
    "  DELETE FROM children WHERE run = old.id;\n"
    "  DELETE FROM loops WHERE run = old.id;\n"
    "  DELETE FROM scope_units WHERE run = old.id;\n"
    "  DELETE FROM gauge_ranges WHERE run = old.id;\n"
    "  DELETE FROM functions WHERE run = old.id;\n"
    "END;\n"
    "CREATE TRIGGER slow_frame_deleted_2 AFTER DELETE ON slow_frames BEGIN\n"
    "  DELETE FROM slow_frame_facts WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_roles WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_notes WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_gauges WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_functions WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_lanes WHERE slow_frame = old.id;\n"
    "  DELETE FROM slow_frame_calls WHERE slow_frame = old.id;\n"
    "END;\n";

/* From version 1 to 2, and so on. */
static const struct migration migrations[] = {
    {tables_of_2, triggers_of_2},
};

_Static_assert(COUNT_OF(migrations) == SCHEMA_VERSION - 1, "each version needs a migration");

void schema_migrate(struct store *store, int64_t version, enum store_access access)
{
    struct text sql = {0};
    for (; version > 0 && version < SCHEMA_VERSION; version++) {
        const struct migration *migration = &migrations[version - 1];
        for (const char *const *table = migration->tables; *table; table++)
            text_addf(&sql, "CREATE %sTABLE %s;\n", access == STORE_READ ? "TEMP " : "", *table);
        if (access == STORE_WRITE)
            text_addf(&sql, "%sPRAGMA user_version = %d;\n", migration->triggers, (int)version + 1);
    }
    or_die(!sql.failed);
    sql_script(store, text_string(&sql));
    text_free(&sql);
}
