#!/usr/bin/env bash
# profview run finds the frames of event loops, and neither cuts up nor hides their lags.

# shellcheck source=tests/preload/lib.sh
source "$SOURCE_DIR/tests/preload/lib.sh"

build servers servers.c
for name in lags_in_sleep lags_in_poll sleeps_in_every_request sleeps_between_ticks has_two_loops \
    changes_its_depth turns_at_once; do
    profile "$name" ./servers "$name"
done
finish

expect_run lags_in_sleep 'frames == [100] and row("/epoll_wait").idle and lagged_in("/blocked in sleep")'
# A poll is on trial for its first turns.
expect_run lags_in_poll '(frames | length == 1 and .[0] >= 50 and .[0] <= 102) and lagged_in("/blocked in poll")'
expect_run sleeps_in_every_request 'frames == [100] and .loops[0].work_ms >= 2'
expect_run sleeps_between_ticks '.loops[0].frames >= 50 and row("/select").idle and
    .loops[0].frame_ms - .loops[0].work_ms >= 9'
expect_run has_two_loops 'frames | sort == [50, 400]'
expect_run changes_its_depth 'frames == [100]'

# What the profiler does is one function, and never passes for the program's.
if [[ $CFLAGS != *-fsanitize=* ]]; then
    tail -n 1 turns_at_once.jsonl >last.json
    expect_json last.json '.functions | index("(profiler)") and all(test("^(call|prof)_") | not)'
fi
