#!/usr/bin/env bash
# Real programs report to a team's recorder, and a recorded run opens in the viewer.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

start profview record --db team.db --listen 127.0.0.1:0 --format json >alerts.json 2>recorder.log
recorder=$pid
PROF_CONNECT=tcp://127.0.0.1:$(port_in recorder.log)
export PROF_CONNECT PROF_SLOW_MS=40

await_run() {
    local query="SELECT count(*) FROM runs WHERE program = '$1' AND $2"
    eventually sql_gives team.db "$query" 1 ||
        fail "$1 never has $2:" "$(sql team.db 'SELECT * FROM runs')"
}

await_alert() {
    eventually grep -q "^{\"event\":\"$1\".*\"name\":\"crasher\"" alerts.json ||
        fail "no $1 in: $(cat alerts.json)"
}

PROF_NAME=crasher start ticking_program
crasher=$pid
PROF_NAME=stayer start ticking_program
PROF_NAME=finisher PROF_BUILD=v7 PROF_OUTPUT=finisher.jsonl ticking_program 250
await_run finisher "state = 'exited' AND frames = 250 AND build = 'v7'"

# It outwaits a lock, and says that it waits.
mkfifo statements
sql team.db <statements &
exec 3>statements
echo 'BEGIN IMMEDIATE;' >&3
await recorder.log 'keeps it locked; waiting'
exec 3>&-

await_run crasher "state = 'running' AND frames > 100"
kill -STOP "$crasher"
await_alert stall
kill -CONT "$crasher"
await_alert stall_end
kill -KILL "$crasher"
await_run crasher "state = 'gone' AND frames > 100"
await_run stayer "state = 'running'"
finish "$recorder"
await_run stayer "state = 'unknown'"
jq -s . alerts.json >all.json
expect_json all.json 'map(select(.event == "crash").name) == ["crasher"] and
    any(.event == "slow_frame" and .path == "/Step/Save" and .slow_frame.tags.map == "desert")'

run=$(sql team.db "SELECT id FROM runs WHERE program = 'finisher'")
expect_sql team.db "SELECT sum(count) FROM samples WHERE run = $run AND path = '/Step/Save'" 2
expect_sql team.db "SELECT max(value) FROM gauges WHERE run = $run" 250.0
expect_sql team.db "SELECT count(*) FROM slow_frames JOIN slow_frame_scopes ON slow_frame = id
    WHERE run = $run AND path = '/Step/Save' AND self_ms >= 59" 2
profview history --db team.db --run "$run" --format json >recorded.json
profview report --format json finisher.jsonl | diff - recorded.json

terminal new-session -d -s run -x 100 -y 30 "profview history --db team.db --run $run --open"
expect_screen run 'finisher'
expect_screen run 'exited'
expect_screen run 'Step'
terminal send-keys -t run 4
expect_screen run '/Step/Save'
