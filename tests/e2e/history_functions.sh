#!/usr/bin/env bash
# The history keeps sampled functions, under their scopes and with slow frames.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

# GET's own time is 4 us in build a, and 8 us in b. Only parts of some runs are sampled.
{
    play_server 1 build=a seconds=20 sampled=0.25 seconds=10 sampled=0 seconds=10
    play_server 2 build=a start=50 get=0.1 seconds=10
    play_server 3 build=b start=100 get=0.008 sampled=0.5 seconds=30
    play_server 4 build=b start=200 get=0.008 seconds=28 sampled=0.9 seconds=2
    play_server 5 build=c start=300 seconds=5
} >all.jsonl
profview record --db all.db all.jsonl >/dev/null
expect_sql all.db "SELECT name, round(percent), round(self_percent),
        round(functions.total_ms / totals.self_ms, 2), round(sampled_ms / totals.self_ms, 1) < 0.4
    FROM functions JOIN totals USING (run, path) WHERE run = 1 ORDER BY name" \
    $'get|100.0|0.0|1.0|1\nhash|25.0|25.0|0.25|1\nwalk|75.0|75.0|0.75|1'
expect_sql all.db "SELECT name, self_ms FROM functions WHERE run = 1 AND path = '(no scope) gc'" \
    'sweep|100.0'

# A run counts by the time that was sampled in it, and one with no samples does not count.
profview history --db all.db --format json GET >path.json
expect_json path.json 'def near(wanted): (. / wanted - 1 | fabs) < 0.1;
    .programs[0].functions | map(select(.name == "hash")) | map([.build, .runs]) == [["a", 1], ["b", 2]]
    and (.[0].self_mean_ms | near(0.001)) and (.[1].self_mean_ms | near(0.0042)) and
    (.[1].percent | near(52.5))'
profview history --db all.db GET >out
expect_text out 'sampled in 2 runs'
profview history --db all.db --run 1 >out
expect_text out 'hash'
profview history --db all.db SORT >out
! grep -q FUNCTION out || fail "a scope with no samples has functions: $(cat out)"

# They are the latest summary's, in whatever order a recording comes.
tac all.jsonl | profview record --db reversed.db - >/dev/null
by_pid='SELECT pid, path, name, total_ms FROM functions JOIN runs ON id = run ORDER BY 1, 2, 3'
diff <(sql all.db "$by_pid") <(sql reversed.db "$by_pid")
sql all.db 'DELETE FROM runs'
expect_sql all.db 'SELECT count(*) FROM functions' 0

# However many a summary has, the heaviest are kept. Their names stay text.
play_server 6 slow=1 sampled=0.5 seconds=0.5 | jq -c '.samples[0] as $first |
    .functions = [range(2000) | "f\(.)\u001b[2J\u0027"] |
    .samples = [range(2000) as $i | [$i, 0, $first[2], $first[3], 1000 + $i, 0]] |
    .slow_frames[0].detail.functions |= [range(500) as $_ | .[0]]' >many.jsonl
profview record --db many.db many.jsonl >/dev/null
expect_sql many.db 'SELECT count(*), min(name) LIKE "f1600%" FROM functions' '400|1'
expect_sql many.db 'SELECT count(*) FROM slow_frame_functions' 128
profview history --db many.db GET >out
expect_text out 'f1999'
! grep -q $'\033' out || fail 'a name reached the terminal as it was'
