#!/usr/bin/env bash
# Programs that are built or run in special ways, with the library as it is installed.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

only_under plain "it builds programs of its own, without this build's flags"

ln -s "$programs/watcher" .
programs=$PWD

# build NAME OPTION...
build() {
    cc -D_GNU_SOURCE -pthread -I "$SOURCE_DIR" -I "$SOURCE_DIR/libprof" -o "$1" \
        "$SOURCE_DIR"/tests/host/{scenario,builds}.c "${@:2}"
}

build static -static "$BUILD_DIR/libprof/libprof.a" -ldl -lm
SAYS='linked with -static' scenario static takes_turns

shared=(-L "$BUILD_DIR/libprof/.libs" "-Wl,-rpath,$BUILD_DIR/libprof/.libs" -lprof)
build race_checked -fsanitize=thread "${shared[@]}"
scenario race_checked takes_turns "$all_counted"
scenario race_checked shares_memory_between_threads

if command -v valgrind >/dev/null; then
    build plain "${shared[@]}"
    valgrind -q --leak-check=full --error-exitcode=1 ./plain takes_turns || fail "valgrind complains"
else
    skip_part "a leak check, as valgrind is not installed"
fi
finish
