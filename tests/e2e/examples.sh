#!/usr/bin/env bash
# The example programs: what they compute, and how they refuse what they cannot do.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

game=$BUILD_DIR/examples/game/game
server=$BUILD_DIR/examples/server/server

# expect_refusal MESSAGE COMMAND...
expect_refusal() {
    local status=0
    "${@:2}" 2>error || status=$?
    ((status == 2)) || fail "status $status from: ${*:2}"
    expect_text error "$1"
}

# The card table changes how long the server takes, and nothing that the players see.
start "$server" --ticks 200 --map-mb 2 >with-cards
"$server" --ticks 200 --map-mb 2 --no-card-table >without-cards
wait "$pid"
expect_text with-cards '200 ticks'
expect_text with-cards 'collections: 3 of generation 0'
diff <(grep -v ticks with-cards) <(grep -v ticks without-cards) || fail "the modes differ"

# However the threads interleave, the game draws the same picture.
"$game" --frames 20 >first
"$game" --frames 20 >second
expect_text first '20 frames'
[[ $(grep checksum first) == "$(grep checksum second)" ]] || fail "two runs of the game differ"

expect_refusal 'the heap is full' "$server" --map-mb 2 --heap-mb 1
expect_refusal "--ticks takes a whole number from 1" "$server" --ticks -1
expect_refusal "not '10x'" "$game" --frames 10x
expect_refusal "unexpected argument '10'" "$game" 10
