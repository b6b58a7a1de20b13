#!/usr/bin/env bash
# profview report as text and JSON: its figures, its options and its exit statuses.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

sample_recording >game.jsonl
sample_recording odd >odd.jsonl

# report STATUS MESSAGES ARGUMENT...: expects that exit status, and that many lines on stderr.
report() {
    local status=0
    profview report "${@:3}" >out 2>err || status=$?
    [[ $status == "$1" && $(wc -l <err) == "$2" ]] ||
        fail "report ${*:3}: status $status, and on stderr:" "$(cat err)"
}

# expect FILTER: true of the first process, with `scope(PATH)` and `near(X)` to help.
expect() {
    expect_json out "def near(\$x): . != null and (. - \$x | fabs) < 1e-6;
        def scope(\$path): first(.scopes[] | select(.path == \$path)) // error(\$path);
        .processes[0] | $1"
}

# Files end at once, however long --for is.
report 0 0 --format json --for 1000 game.jsonl
expect '[.name, .pid, .host, .state, .build] == ["game", 2342, "testhost", "exited", "1.4.2"]'
expect '[.frames, .fps, .work_ms, .capped, .unbalanced] == [5000, 50, 12, true, 3]'
expect '(.uncapped_fps | near(1000 / 12)) and .recent.frames == 25 and .recent.work_ms == 14'
expect '[.loops[] | .thread, .fps, .recent.work_ms] == ["main", 50, 14]'
expect '.losses.unbalanced == 3 and .overflowed == false'
expect 'scope("/Step") | [.count, .total_ms, .self_ms, .avg_ms, .max_ms] == [5000, 60000, 10000, 10, 12]'
expect 'scope("/Step/Solve") | .share_percent | near(100 * 45 / 60)'
expect 'scope("/Step/Solve") | (.half_cut_fps | near(1000 / 8.5)) and (.speedup | near(12 / 8.5))
    and (.half_cut_fps_high | near(1000 / 7.5)) and (.recent.half_cut_fps | near(1000 / 9.5))'
expect 'scope("/Library") | .count == null and .avg_ms == null and .total_ms == 5000'
expect 'scope("/Vsync") | .idle and .half_cut_fps == null'
expect 'all(.scopes[]; keys - (.recent | keys) == ["file", "function_tree", "functions", "idle", "line", "loop", "path", "recent", "threads"])'
expect '.open == [{thread: "worker", tid: 2343, path: "/Step/Solve", age_ms: 3120, idle: false, stalled: true}]'
expect '.slow_frame_count == 7 and (.slow_frames[0] | .work_ms == 88 and .tags == {map: "desert"}
    and .time_ms == 1700000060000 and .activity == "computing"
    and .scopes == [{path: "/Step/Solve", self_ms: 83, usual_ms: 5,
        thread: "main", role: null, count: null, usual_count: null}])'
expect '.situations[0] | [.key, .value, .frames, .work_ms, .work_max_ms, .elsewhere_work_ms]
    == ["map", "desert", 2500, 14, 88, 10] and .scopes[0].self_ms == 9'
expect '.tags == {map: "forest"}'
expect '.gauges | map({path, value}) == [{path: "/Heap/Bytes", value: 4096}, {path: "/Ratio", value: null}]'

# The manual explains every field.
keys=$(jq -r 'del(.. | .tags?) | [paths[] | strings] | unique[]' out)
for key in $keys; do
    expect_text "$SOURCE_DIR/docs/reports.md" "\`$key\`"
done

expect '[.scopes[].path] == ["/Step", "/Step/Solve", "/Vsync", "/Audio", "/Library", "/Library/String"]'
report 0 0 --format JSON --sort Name --speedup 7 game.jsonl
expect '[.scopes[].path] == ["/Audio", "/Library", "/Library/String", "/Step", "/Step/Solve", "/Vsync"]'
expect 'scope("/Step/Solve") | .half_cut_fps | near(1000 / 6)'

report 0 0 game.jsonl odd.jsonl
for text in 'game 2342' Solve desert /Heap/Bytes '\x1b[2Jclear' '한글 🎮'; do
    expect_text out "$text"
done
[[ $(grep -oE '^(Step|Vsync|Audio|Library)' out | paste -sd ' ') == 'Step Audio Library Vsync' ]] ||
    fail "the idle row is not the last: $(cat out)"

report 0 0 --format json game.jsonl odd.jsonl
expect_json out '[.processes[].pid] == [7, 2342]'
expect '.host == "@host,\"a\"\r\n" and scope("/\u001b[2Jclear") and scope("/\u009bK")'

for format in text json csv folded; do
    report 0 0 --format "$format" odd.jsonl
    expect_text out clear
    ! grep -qP '[\x{1b}\r\x{9b}]' out || fail "$format holds a control character"
done

# What goes wrong gets one line, and the rest is still printed.
report 2 1 --format json missing.jsonl game.jsonl
expect_text err missing.jsonl
expect '.frames == 5000'
sed '5s/.*/{"format": 1}/' game.jsonl >malformed.jsonl
report 0 1 --format json malformed.jsonl
expect '.frames == 5000'
head -c -100 game.jsonl >cut.jsonl
report 0 1 --format json cut.jsonl
expect '.frames == 4975 and .state == "gone"'
report 2 1 missing.jsonl
report 2 1 --name server game.jsonl
expect_text err "named 'server' found in game.jsonl"
report 2 1 --sort size game.jsonl
expect_text err half-cut
report 2 1 --speedup 0 game.jsonl

report 0 1 --format json --for 0.1
expect_json out '. == {processes: []}'
expect_text err "$PROF_DIR"
expect_text err "$(id -un)"

# A report that cannot hold every process says so.
jq -c 'range(2001) as $i | .run = "run\($i)"' odd.jsonl >crowd.jsonl
report 2 1 --format folded crowd.jsonl
expect_text err 'only 2000 processes'

# A large file gets a progress bar on a terminal. This one is a hole, too long to be read in time.
cp game.jsonl huge.jsonl
truncate -s 100G huge.jsonl
start script -qfec 'exec profview report huge.jsonl' screen </dev/null >/dev/null
await screen '% of 107374 MB'
kill "$pid"
wait "$pid" || true
rm huge.jsonl
