#!/usr/bin/env bash
# Code that was written for Tracy builds without a warning in every mode, and means what it did.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# The flags of libprof-tracy.pc, for the source tree.
read -ra flags < <(sed -n "s#\${includedir}/libprof-tracy#$SOURCE_DIR/tracy#g; s/^Cflags://p" \
    "$BUILD_DIR/libprof-tracy.pc")
flags+=(-I"$SOURCE_DIR/libprof" -pthread -Wall -Wextra -Wshadow -Wpedantic -Werror)

# build NAME FLAG...
# shellcheck disable=SC2086 # CC, CXX and CFLAGS are lists of words
build() {
    $CC $CFLAGS -std=c99 "${flags[@]}" "${@:2}" -c -o "$1.o" "$SOURCE_DIR/tests/tracy/library.c"
    $CXX $CFLAGS -std=c++11 "${flags[@]}" "${@:2}" -o "$1" "$SOURCE_DIR/tests/tracy/engine.cpp" \
        "$1.o" "${libraries[@]}"
}

libraries=()
build tracy_off -UTRACY_ENABLE
build prof_off -DPROF_DISABLE
libraries=("$BUILD_DIR/libprof/.libs/libprof.so" "-Wl,-rpath,$BUILD_DIR/libprof/.libs")
build engine

PROF_OUTPUT=run.jsonl ./engine
profview report --format json run.jsonl | jq '.processes[0]' >run.json

jq -r '.scopes[] | select(.count > 0) | "\(.count) \(.path)"' run.json | LC_ALL=C sort >rows
diff - rows <<'ROWS' || fail "the rows differ"
10 /Mix
15 /Odd
30 /Direct
30 /Job
30 /Scheduler
30 /Thrown
30 /Thrown/out
30 /game::World::update
30 /game::World::update/Read∕Write
30 /library_step
30 /library_step/Task
30 /library_step/Task/solve
30 /library_step/Task/solve/Script
30 /run_system
30 /run_system/ai∕path
30 /run_system/ai∕path/∕ai∕path
ROWS
expect_json run.json '[.loops[] | [.thread, .frames]] | sort == [["audio", 10], ["engine", 30]]'
expect_json run.json 'all(.losses[]; . == 0)'
expect_json run.json '[.gauges[] | [.path, .min, .max]] == [["/Active", 0, 1], ["/Frame", 0, 29]]'
expect_json run.json 'any(.slow_frames[]; .notes == ["Read∕Write: level.pak",
    "Read∕Write: 18446744073709551615", "Read∕Write: 50%", "100%s"])'
