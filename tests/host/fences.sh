#!/usr/bin/env bash
# On aarch64, each side of a sequence lock has a real barrier. No emulator would show its absence.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

if [[ $($CC -dumpmachine) != aarch64* ]]; then
    echo "skipped: this machine keeps stores in order, and loads"
    exit 77
fi

# expect_barrier OBJECT KIND
expect_barrier() {
    "$($CC -print-prog-name=objdump)" -d "$BUILD_DIR/libprof/$1" >code
    grep -qE "dmb\s+$2" code || fail "$1 has no 'dmb $2'"
}

expect_barrier .libs/libinner_la-api.o ishst
expect_barrier measure/.libs/libinner_la-frame.o ishst
expect_barrier collect/.libs/libinner_la-reader.o ishld
expect_barrier collect/.libs/libinner_la-builder_stacks.o ishld
