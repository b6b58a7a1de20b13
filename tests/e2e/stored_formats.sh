#!/usr/bin/env bash
# What users stored with any release still opens whole, and the documented queries run on it.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

fixtures=$SOURCE_DIR/tests/fixtures

# expect_fixture_run REPORT: the figures, worked out from the counters in the last line.
expect_fixture_run() {
    expect_json "$1" 'def near(wanted): (. / wanted - 1 | fabs) < 1e-5;
        .processes[0] | .name == "game" and .state == "exited" and .frames == 420 and
        (.fps | near(420 / 2.402092245)) and (.uncapped_fps | near(420 / 0.692781622)) and
        (.scopes[] | select(.path == "/Step") | .count == 420 and (.total_ms | near(690.632405)) and
            (.self_ms | near(450.369728)) and (.p50_ms | . > 1 and . < 1.2)) and
        (.slow_frames | length == 4 and
            all(.tags.map == "desert" and .scopes[0].path == "/Step/Save"))'
}

profview report --format json "$fixtures/recording-1.jsonl" >report.json
expect_fixture_run report.json

sql old.db <"$fixtures/database-1.sql"
cp old.db first.db
chmod a-w old.db
profview history --db old.db --run 1 --format json >report.json
expect_fixture_run report.json
profview history --db old.db --format json /Step/Save >path.json
expect_json path.json '.programs[0] | (.mean_ms * 420 - 240.263 | fabs) < 0.01 and
    [.samples[].length_ms | round] == [1000, 1000, 402] and [.distribution[].count] == [4]'
profview changes --db old.db --format json >changes.json
expect_json changes.json '.programs[0].heaviest[0].path == "/Step"'

expect_exit 0 '' profview diff --db old.db --fail-above 0 1 "$fixtures/recording-1.jsonl"
cmp first.db old.db || fail 'a query changed the file'
rm -f old.db*

# A recorder of the first version, with its log open and its lock held, holds up no query.
cp first.db old.db
mkfifo statements
start sql old.db '.read statements' >written
exec 3>statements
add_frame="INSERT INTO slow_frames VALUES (NULL, 1, 9, 'ticking_program', 1, 2, 1, 2, 2);"
printf '%s\n' 'PRAGMA journal_mode = WAL;' 'BEGIN IMMEDIATE;' "$add_frame" '.shell touch locked' >&3
eventually test -e locked || fail "the shell did not start: $(cat written)"
profview history --db old.db --run 1 --format json >report.json
expect_fixture_run report.json
echo 'ROLLBACK;' >&3

# A migration that fails halfway leaves the file as it was.
cp first.db blocked.db
sql blocked.db 'CREATE TABLE slow_frame_notes (mine)'
sql blocked.db .dump >before
refused 'slow_frame_notes already exists' profview record --db blocked.db "$fixtures/recording-1.jsonl"
sql blocked.db .dump | diff before -
expect_sql blocked.db 'PRAGMA user_version' 1

# One that succeeds loses nothing, and the older recorder can go on. It knows the run that it has.
profview record --db new.db "$fixtures/recording-1.jsonl"
profview record --db old.db "$fixtures/recording-1.jsonl"
expect_same_contents new.db old.db
sql first.db .dump | grep '^INSERT' | sort >before
sql old.db .dump | grep '^INSERT' | sort | diff before -
printf '%s\n' "$add_frame" >&3
exec 3>&-
wait "$pid" || fail "the older recorder failed: $(cat written)"
expect_sql old.db 'SELECT count(*) FROM slow_frames' 5
play_game game 1 seconds=2 | profview record --db old.db -
expect_sql old.db 'SELECT group_concat(frames) FROM runs' 420,120

# A changed schema is a new version, which needs a fixture of its own.
sql latest.db <"$fixtures/database-$(sql new.db 'PRAGMA user_version').sql"
schema='PRAGMA application_id; SELECT sql FROM sqlite_master ORDER BY name'
diff <(sql latest.db "$schema") <(sql new.db "$schema")
diff <(sql latest.db "$schema") <(sql old.db "$schema")
profview history --db latest.db --name server --format json >runs.json
expect_json runs.json '[.runs[].per_second] == [4000] and (.children | length) == 1'
profview history --db latest.db --run 1 --format json >report.json
expect_json report.json '.processes[0].slow_frames[0] | (.notes | length) == 1 and
    .scopes[0].thread == "disk-*" and [.functions[].name] == ["sort_list", "fsync"]'
profview history --db latest.db --format json GET >path.json
expect_json path.json '[.programs[0].functions[].name] == ["walk", "hash", "get"]'

play_server 2 slow=1 sampled=0.5 seconds=2 | profview record --db new.db -
awk '/^```$/ { file = "" } file { print >file } /^```sql$/ { file = "query-" ++n ".sql" }' \
    "$SOURCE_DIR/docs/database.md"
for query in query-*.sql; do
    sql -bail new.db <"$query" >answer
    [[ -s answer ]] || grep -q DELETE "$query" || fail "nothing answers $(cat "$query")"
done
