#!/usr/bin/env bash
# Slow frames of known causes, and a deadlock, are named to a viewer that comes afterwards.
# shellcheck disable=SC2016 # the dollars are jq's

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# report_satisfies JQ-FILTER
report_satisfies() {
    profview report --format json --for 1 >report.json && satisfies report.json ".processes[0] | $1"
}

play() {
    exec laggard <input >output
}

mkfifo input
start play
exec 3>input
eventually grep -qs played output || fail "the game did not get to its menu"

eventually report_satisfies '. != null' || fail "no report:" "$(cat report.json)"
# Each lag takes at least 300 ms. But a slow frame is timed at the counter's rate as known when it
# ends, which in a program's first moments may be 0.4% off.
jq '.processes[0] | .lags = [.slow_frames[] | select(.work_ms >= 297)]' report.json >game.json
expect_json game.json '.frames == 200'
expect_json game.json '[.lags[].scopes[0].path] | contains(["/Step/Pathfind", "/Save", "/(unscoped)"])'
expect_json game.json 'any(.lags[]; .tags.map == "desert" and .scopes[0].path == "/Step/Pathfind"
    and .scopes[0].self_ms >= 297 and .scopes[0].usual_ms < 30)'
expect_json game.json 'any(.lags[]; .scopes[0].path == "/Save" and .activity == "off the CPU")'
expect_json game.json 'all(.slow_frames[].scopes[]; .path != "/Vsync")'
expect_json game.json 'any(.situations[]; .value == "desert" and .frames == 50
    and .scopes[0].path == "/Step/Pathfind")'

# Waiting in an idle scope is no stall, however long.
eventually report_satisfies 'any(.open[]; .path == "/Menu" and .age_ms > 2500)' || fail "no open /Menu"
expect_json report.json '.processes[0].state == "running"'

exec 3>&-
eventually report_satisfies '.state == "stalled"' || fail "no stall:" "$(cat report.json)"
expect_json report.json '[.processes[0].open[] | [.thread, .path]] | sort ==
    [["laggard", "/Spawn"], ["laggard", "/Spawn/LockAssets"], ["loader", "/Load"], ["loader", "/Load/LockWorld"]]'

# The text report and a recording say the same.
profview relay >recording.jsonl &
eventually test -s recording.jsonl || fail "the relay wrote nothing"
kill "$!"
wait "$!" || true
profview report recording.jsonl >report.txt
for text in 'stalled' '/Load/LockWorld' 'map=desert' '/Step/Pathfind' '/Frame  199'; do
    expect_text report.txt "$text"
done
