#!/usr/bin/env bash
# No wrong clock in an imported file makes roll-up drop a sample.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

days60=$((60 * 86400))

# expect_whole DATABASE PID: that run still has each of its first 600 seconds.
expect_whole() {
    expect_sql "$1" "SELECT count(*) FROM readings JOIN runs ON runs.id = run
        WHERE pid = $2 AND second <= 600" 600
    expect_sql "$1" "SELECT count(*) FROM slow_frames JOIN runs ON runs.id = run
        WHERE pid = $2" 200
}

# record DATABASE PID SETTING...
record() {
    play_game game "$2" slow=3 every=1 "${@:3}" | profview record --db "$1" - >/dev/null
}

# Three seconds that are 60 days ahead age neither the run before them nor the one after.
record ahead.db 1 seconds=600
record ahead.db 2 "start=$days60" seconds=3
record ahead.db 3 start=1000 seconds=600
expect_whole ahead.db 1
expect_whole ahead.db 3

# A run that is dated before a long one is not aged by it.
record behind.db 1 "start=$days60" slow=0 every=1000 seconds=4000000
record behind.db 2 seconds=600
expect_whole behind.db 2

# One summary whose uptime, or whose date, is 60 days off.
for change in ".uptime_ns += ${days60}e9" ".time_ms += ${days60}e3" ".time_ms -= ${days60}e3"; do
    rm -f step.db
    play_game game 1 slow=3 every=1 seconds=600 slow=0 seconds=1 |
        jq -c "if .last then $change else . end" | profview record --db step.db - >/dev/null
    record step.db 2 start=1000 seconds=3
    expect_whole step.db 1
done

# A killed recorder's run does not look alive just because its clock was ahead.
sql ahead.db "UPDATE runs SET state = 'running', heard_ms = 1000 * (strftime('%s') + $days60)"
profview history --db ahead.db --format json >runs.json
expect_json runs.json 'all(.runs[]; .state == "unknown")'
