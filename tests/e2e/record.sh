#!/usr/bin/env bash
# profview record imports: whole, twice, in parts, and rolled up.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

play_game game 1 build=1.0 slow=1 seconds=100 scope=/Late seconds=100 >whole.jsonl

# With no set-up, and for this user alone.
(umask 0 && profview record whole.jsonl)
db=$XDG_DATA_HOME/profview/history.db
[[ $(stat -c %a "${db%/*}" "$db" | xargs) == '700 600' ]] || fail 'others can read the database'
expect_sql "$db" 'SELECT program, host, build, started, ended, state, frames FROM runs' \
    'game|testhost|1.0|2023-11-14 22:13:20|2023-11-14 22:16:40|exited|12000'
expect_sql "$db" "SELECT count(*), min(seconds), max(seconds), min(frame_ms), max(avg_ms)
    FROM samples WHERE path = '/Draw'" '200|1.0|1.0|2.0|2.0'
expect_sql "$db" "SELECT second, round(frame_ms, 3) FROM samples WHERE path = '/Late' AND count" \
    '101|1.667'
expect_sql "$db" 'SELECT count(*) FROM slow_frames' 200

# The stored totals are the report's.
profview report --format json whole.jsonl |
    jq -r '.processes[0].scopes[] |
        [.path, .count, (.total_ms, .p99_ms | . * 1000 | round)] | @tsv' |
    sort >reported
sql "$db" -tabs "SELECT path, count, printf('%.0f', 1000 * total_ms), printf('%.0f', 1000 * p99_ms)
    FROM totals WHERE path != '(frame)'" | sort | diff reported -

# Twice, and as an editor on another system saves it.
cp "$db" once.db
profview record whole.jsonl
sed 's/$/\r\n/' whole.jsonl | profview record -
cmp once.db "$db" || fail 'importing again changed the file'

# Parts that overlap and come in any order, and summaries that are shuffled.
for lines in 301,400 1,120 100,310; do
    sed -n "${lines}p" whole.jsonl | profview record --db parts.db -
done
expect_same_contents once.db parts.db
shuf --random-source=whole.jsonl whole.jsonl | profview record --db shuffled.db -
expect_same_contents once.db shuffled.db

# A run first heard late, then cut off: one long sample, and its totals.
sed -n 200,300p whole.jsonl | profview record --db late.db -
expect_sql late.db 'SELECT state, frames FROM runs' 'gone|9000'
expect_sql late.db "SELECT max(seconds), sum(count) FROM samples WHERE path = '/Draw'" '100.0|9000'

# Roll-up: the samples stop growing and still add up, and the worst slow frames stay.
play_game server 2 slow=1 every=1 seconds=4000 every=60 seconds=200000 every=1000 \
    seconds=4000000 every=1 seconds=3600 >long.jsonl
profview record --db long.db long.jsonl
expect_sql long.db "SELECT count(*) < 9000, sum(seconds = 1) >= 3600,
    sum(count) = (SELECT frames FROM runs) FROM samples WHERE path = '/Draw'" '1|1|1'
expect_sql long.db 'SELECT count(*) < 32 FROM readings WHERE second < 1000000' 1
expect_sql long.db 'SELECT count(*) < 200 FROM summaries' 1
cp long.db long-once.db
profview record --db long.db long.jsonl
cmp long-once.db long.db || fail 'importing a rolled-up run again changed the file'

profview history --db long.db --run 1 --export | profview report --format json - >exported.json
jq '.slow_frames[-1].work_ns' long.jsonl | sort -rn | sed -n 1,100p >worst
sql long.db "SELECT printf('%.0f', 1e6 * work_ms) FROM slow_frames
    ORDER BY work_ms DESC LIMIT 100" | diff worst -
expect_json exported.json ".processes[0].slow_frames |
    map(select(.work_ms * 1e6 >= $(tail -1 worst) - 1 and
        .tags.map == \"desert\" and .scopes[0].path == \"/Draw\")) | length >= 100"

# A run that has ended ages as later ones of its program are recorded, and keeps its totals.
play_game game 3 start=1000 every=1000 seconds=4000000 | profview record -
expect_sql "$db" "SELECT count(*) BETWEEN 16 AND 32, sum(count)
    FROM samples WHERE run = 1 AND path = '/Draw'" '1|12000'
expect_sql "$db" 'SELECT count(*) FROM slow_frames' 100
profview diff whole.jsonl 1 --format json >same.json
expect_json same.json '.programs[0].scopes | length == 6 and all(.change_ms == 0)'

# Deleting a run in the shell leaves nothing of it.
sql "$db" 'DELETE FROM runs WHERE id = 1'
expect_sql "$db" 'PRAGMA foreign_key_check' ''
