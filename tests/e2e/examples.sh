#!/usr/bin/env bash
# The example programs: what they compute, and how they refuse what they cannot do.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

game=$BUILD_DIR/examples/game/game
server=$BUILD_DIR/examples/server/server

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
expect_text first checksum
[[ $(grep checksum first) == "$(grep checksum second)" ]] || fail "two runs of the game differ"

refused 'the heap is full' "$server" --map-mb 2 --heap-mb 1
refused "--ticks takes a whole number from 1" "$server" --ticks -1
refused "not '10x'" "$game" --frames 10x
refused "unexpected argument '10'" "$game" 10
