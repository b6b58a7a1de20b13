#!/usr/bin/env bash
# profview diff: change against noise, new and vanished scopes, pooling, and the gate.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

play_game game 1 build=old scope=/Old seconds=60 >old.jsonl
play_game game 2 build=old start=100 seconds=60 >same.jsonl
play_game game 3 build=new start=200 solve=6 scope=/New seconds=30 >new.jsonl

# /Draw's share falls and its time does not.
profview diff old.jsonl new.jsonl --format json >diff.json
expect_json diff.json "$(scope /Draw) | .verdict == \"noise\" and .change_ms == 0"
expect_json diff.json "$(scope /Step/Solve) | .verdict == \"slower\" and .per == \"frame\" and
    (.change_percent - 100 | fabs) < 15"
expect_json diff.json "(.programs[0] | .after.uncapped_fps - .before.uncapped_fps) as \$lost |
    $(scope /Step/Solve) | (.fps_effect - \$lost | fabs) < 0.001"
expect_json diff.json "$(scope /New) | .verdict == \"new\" and .before_ms == null"
expect_json diff.json "$(scope /Old) | .verdict == \"vanished\" and .fps_effect > 0"

expect_exit 1 '/Step/Solve is more than 10% slower' \
    profview diff old.jsonl new.jsonl --fail-above 10
expect_exit 0 '' profview diff old.jsonl new.jsonl --fail-above 150%
expect_exit 0 '' profview diff old.jsonl same.jsonl --fail-above 0
expect_exit 0 '' profview diff new.jsonl old.jsonl --fail-above 10 # only idle time grew
expect_exit 1 'slower' profview diff <(head -1 old.jsonl) - --fail-above 10 < <(head -1 new.jsonl)

# A short run on a busy machine: every fourth window is held up, and the mean says nothing.
busy_run() {
    play_game bench "$1" "solve=$2" seconds=1.5 solve=40 seconds=0.5 "solve=$2" seconds=1
}
expect_exit 1 '/Step/Solve is more than 10% slower' \
    profview diff --fail-above 10 <(busy_run 6 3) <(busy_run 6 3.6)
expect_text out 'fastest call'
expect_exit 0 'noise could hide 10%' profview diff --fail-above 10 <(busy_run 6 3) <(busy_run 6 3.1)

# Where only some calls got slower, the limit must be passed by more than the noise.
play_game bench 6 seconds=20 >calm.jsonl
in_turn=()
for _ in {1..32}; do
    in_turn+=(solve=3 seconds=0.5 solve=9 seconds=0.5)
done
play_game bench 6 "${in_turn[@]}" >disturbed.jsonl
profview diff calm.jsonl disturbed.jsonl --format json >tail.json
limit() {
    jq "$(scope /Step/Solve) | .change_percent - $1 * .noise_percent" tail.json
}
expect_exit 0 'noise could hide' profview diff calm.jsonl disturbed.jsonl --fail-above "$(limit 0.9)"
expect_text err '/Step/Solve is slower, but passes: it is over the limit by less than its noise'
expect_exit 1 '/Step/Solve' profview diff calm.jsonl disturbed.jsonl --fail-above "$(limit 1.1)"

# Start-up is in no frame, so it goes by its calls. Only what is work enough can fail the gate.
expect_exit 0 '' profview diff --fail-above 10 --format json \
    <(play_game game 7 load=200 seconds=9) <(play_game game 7 load=600 seconds=9)
expect_text err '/Load is slower, but passes: it runs outside frames'
expect_json out "$(scope /Load) | .per == \"call\" and .after_ms == 600 and .verdict == \"slower\""
profview diff --format json <(play_game game 7 load=200 seconds=9) \
    <(play_game game 7 scope=/Load seconds=9) >out
expect_json out "$(scope /Load) | .per == \"frame\" and .verdict == \"new\""
for load_and_status in 0.1:0 600:1; do
    expect_exit "${load_and_status#*:}" '' profview diff --fail-above 10 \
        <(play_game tool 7 frames=0 load=0.02 seconds=9) \
        <(play_game tool 7 frames=0 "load=${load_and_status%:*}" seconds=9)
done

# Recorded runs give what their recordings give.
profview record old.jsonl same.jsonl new.jsonl >/dev/null
figures='.programs[0].scopes | map([.path, .before_ms, .after_ms, .verdict])'
profview diff 1 3 --format json | jq "$figures" | diff <(jq "$figures" diff.json) -

# Runs of one program are pooled, also those that never entered a scope; programs match by name.
play_game tool 4 frames=0 seconds=10 >tool.jsonl
play_game tool 5 frames=0 solve=1 seconds=10 >fast-tool.jsonl
profview diff build:old build:new --format json >diff.json
expect_json diff.json '.programs[0].before | .runs == 2 and .frames == 7200'
expect_json diff.json "$(scope /Old) | (.before_ms * 7200 - 100 | fabs) < 0.01"
profview diff <(cat tool.jsonl old.jsonl) <(cat new.jsonl fast-tool.jsonl) --format json >diff.json
expect_json diff.json '[.programs[] | .after.name, (.scopes[] | select(.path == "/Step/Solve") |
    .per, .verdict)] == ["tool", "call", "faster", "game", "frame", "slower"]'
profview diff <(cat tool.jsonl old.jsonl) new.jsonl >out
expect_text out 'tool is only in A'

# A gate with nothing to judge does not pass.
: >empty.jsonl
expect_exit 2 'no scope in common' profview diff old.jsonl tool.jsonl --fail-above 10
expect_exit 2 'empty.jsonl' profview diff old.jsonl empty.jsonl --fail-above 10
expect_exit 2 'absent.jsonl: no such file' profview diff old.jsonl absent.jsonl
expect_exit 2 '9: no such recorded run' profview diff 1 9
expect_exit 2 "no run of a program named 'other'" profview diff 1 2 --name other
expect_exit 2 'takes a percentage' profview diff 1 2 --fail-above lots
expect_exit 2 'takes two' profview diff old.jsonl
