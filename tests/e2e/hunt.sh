#!/usr/bin/env bash
# The hunt of docs/hunt.md: without cards the real server has slow frames, and the report blames
# the old-heap scan. A busy machine adds slow frames of other causes, so this waits for the right one.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
server=$BUILD_DIR/examples/server/server

# program_reports PID JQ-FILTER
program_reports() {
    profview report --format json --for 1 --pid "$1" >report.json 2>/dev/null &&
        satisfies report.json ".processes[0] | $2"
}

start "$server" --no-card-table --map-mb 64
PATIENCE=120 eventually program_reports "$pid" \
    'any(.slow_frames[]; .scopes[0].path == "/GC/Scan Old Heap" and .tags.cards == "off")' ||
    fail "no slow frame is blamed on the scan:" "$(jq '.processes[0].slow_frames' report.json)"
kill "$pid"
wait "$pid" || fail "the server did not end in good order"

start "$server" --map-mb 4
eventually program_reports "$pid" 'any(.scopes[]; .path == "/GC" and .count > 1)' ||
    fail "the server with cards reports no collection"
expect_json report.json '[.processes[0].scopes[].path | select(startswith("/GC/"))] | sort ==
    ["/GC/Compact", "/GC/Mark", "/GC/Plan", "/GC/Relocate", "/GC/Scan Dirty Cards"]'
for gauge in 'Gen 0 MB' 'Gen 1 MB' 'Gen 2 MB' 'Dirty Cards %'; do
    expect_text report.json "/Heap/$gauge"
done
kill "$pid"

# The example game's lag is a job on a worker, for which its own thread only waits.
start "$BUILD_DIR/examples/game/game"
PATIENCE=120 eventually program_reports "$pid" 'any(.slow_frames[];
    .notes == ["guard 0 cannot reach cell 0"] and .scopes[0].path == "/AI/Pathfind" and
    .scopes[0].thread == "worker-*" and any(.scopes[]; .path == "/AI/Wait for Jobs"))' ||
    fail "no slow frame is blamed on the job:" "$(jq '.processes[0].slow_frames' report.json)"
