#!/usr/bin/env bash
# --skip, --since and --until, in report and diff.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# It starts at 22:13:20. After 50 s, /Step/Solve takes 9 ms on main in place of 5.
sample_recording >run.jsonl
profview report --format json --skip 50 run.jsonl >late.json
expect_json late.json '.processes[0] | .skipped_ms == 50000 and .frames == 2500 and .work_ms == 14 and
    .state == "exited" and (.slow_frames | length) == 1'
profview report --until 1700000040 run.jsonl >start.txt
expect_text start.txt 'this part'
profview report --format json --since '2023-11-14 22:13:30' --until 1700000040 run.jsonl >early.json
expect_json early.json '.processes[0] | .frames == 1500 and .work_ms == 10 and .state == "running" and
    .slow_frames == []'
profview report --skip 50 - <run.jsonl >late.txt
expect_text late.txt 'from 50.0 s to 1m40s'

head -n 100 run.jsonl >first.jsonl
expect_exit 0 '' profview diff --skip 40 first.jsonl run.jsonl
expect_text out ': 500 frames'
expect_text out ': 3000 frames'
expect_exit 0 '' profview diff --fail-above 10 --skip 5 --until 1700000050 first.jsonl run.jsonl

refused 'no run has two summaries' profview report --skip 100 run.jsonl
refused 'first.jsonl: no run has two summaries' profview diff --skip 60 first.jsonl run.jsonl
refused 'they are from 2023-11-14 22:13:20 to 2023-11-14 22:15:00' profview report --since 22:14 run.jsonl
refused '--skip' profview report --skip -1 run.jsonl
refused 'is later than' profview diff --since 1h --until 2h first.jsonl run.jsonl

start "$BUILD_DIR/examples/minimal"
has_part() {
    profview report --format json --skip 0.1 --for 1.5 2>err >live.json &&
        satisfies live.json '.processes[0] | .skipped_ms >= 100 and .frames > 0 and
            (.frames * .frame_ms / (.uptime_ms - .skipped_ms) | . > 0.7 and . < 1.3)'
}
eventually has_part || fail "no part of a live run: $(cat err live.json)"
