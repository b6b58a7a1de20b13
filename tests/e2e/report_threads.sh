#!/usr/bin/env bash
# profview report of servers and engines: requests, jobs, causes on other threads, and the trace.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

sample_server >server.jsonl
sample_server engine >engine.jsonl

expect() {
    expect_json out ".processes[0] | $1"
}

profview report --format json server.jsonl >out
expect '[.loop, .kind, .frames, .per_second, .fps, .frame_max_ms] == ["requests", "request", 3000, 3000, 3000, 80]'
expect '.frame_p99_ms < 1.07 and .frame_p999_ms > 75'
expect '.loops[0] | [.kind, .threads, .health] == ["request", 4, "slow thread"]
    and .worst_thread == {name: "worker-3", tid: 103, work_ms: 30}'
expect '.scopes[1] | [.path, .loop, .threads, .frame_ms, .work_percent]
    == ["/GET/query", "requests", ["worker-*"], 0.75, 75]'
expect '.gauges == [{path: "/Clients", value: 5, min: 2, max: 500}]'
expect '.slow_frames[0] | [.kind, .request, .off_cpu_reason] == ["request", "/GET", "blocked"]
    and .notes == ["SELECT \u001b[2J 1"] and .gauges == [{path: "/Clients", value: 500}]
    and (.scopes[1] | [.thread, .role, .count, .usual_count] == ["worker-*", "waiting", 500, 1.5])'
for key in $(jq -r '[paths[] | strings] | unique[]' out); do
    expect_text "$SOURCE_DIR/docs/reports.md" "\`$key\`"
done

profview report server.jsonl >out
for text in '3000 served, 3000 a second' 'p99.9 ' 'worker-3 103, 30.0 ms of work a request' 'per req' \
    'Slow requests' '/GET: 80.0 ms of work (usually 1.00 ms), blocked' '/GET/vacuum on worker-*' \
    '500 calls (usually 1.5)' 'note: SELECT \x1b[2J 1' 'gauges: /Clients 500' '5 (min 2, max 500)'; do
    expect_text out "$text"
done
! grep -qE 'frame|fps' out || fail "a server is shown in a game's words:" "$(cat out)"

profview report engine.jsonl >out
for text in 'Call prof_fiber_enter' '*/Job' 45.5-55.6 'main, worker' /Incident 'process stopped' \
    '70.0 ms long (usually 26.0 ms)' '/Present (idle)' 'child of 100   up 500 ms   exited'; do
    expect_text out "$text"
done
! grep -q Innocent out || fail "a scope is blamed for a stop of the whole process"

profview report --format json --flat --sort half-cut engine.jsonl >out
expect '[.scopes[].path] == ["/Physics", "*/Job", "/Render"]'
expect '.slow_frames[-1].scopes == [] and .slow_frames[-2].usual_frame_ms == 26'
expect_json out '[.processes[] | .child, .state] == [false, "exited", true, "exited"]'

# New columns leave the first ones where they were.
profview report --format csv engine.jsonl >out
[[ $(head -1 out | cut -d, -f29,49) == recent_count,work_percent ]] || fail "columns have moved"
expect_text out '"main","worker"'

# The engine and the server have one pid, as on two hosts.
profview report --format trace server.jsonl engine.jsonl >out
! grep -qP '\x{1b}' out || fail "the trace holds a control character"
# shellcheck disable=SC2016 # jq's variables
expect_json out 'def pairs: sort_by(.ts, -.dur) | . as $all | keys[] as $i | $all[$i + 1:][] | [$all[$i], .];
    .traceEvents | map(select(.ph == "X")) | group_by(.tid) | all(
    (map(.pid) | unique | length == 1) and
    ([pairs] | all(.[0].ts + .[0].dur <= .[1].ts or .[1].ts + .[1].dur <= .[0].ts + .[0].dur)))'
expect_json out '[.traceEvents[] | select(.name == "process_name") | .pid] | unique | length == 3'
expect_json out '[.traceEvents[] | select(.cat == "request") | [.name, .ts, .dur, .args.notes[0][:6]]]
    == ([220000, 230000] | map(["slow request: /GET/vacuum on worker-*", ., 80000, "SELECT"]))'
expect_json out '[.traceEvents[] | select(.tid == 101) | .args.name // [.name, .ts, .dur]]
    == ["worker-1", ["GET", 220000, 80000], ["lock", 220001, 79999]]'
expect_json out '[.traceEvents[] | select(.name == "\u001b[2J\"copy\"") | .args.count] == [800, 800]'

profview report --format trace --for 0.1 >out 2>err
expect_json out '. == {traceEvents: []}'
