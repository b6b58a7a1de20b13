#!/usr/bin/env bash
# What 300 sites add to a program's code, and to the time that it takes to compile.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# write_sample DECLARATION: of the function that each site's function calls.
write_sample() {
    echo '#include <prof.h>'
    echo "$1;"
    for n in {1..300}; do
        echo "int f$n(int x) { PROF_SCOPE(\"f$n\"); return work(x + $n) + 1; }"
    done
}

# compile COMPILER-COMMAND...: prints the CPU seconds, and the bytes of code.
compile() {
    local TIMEFORMAT=%3U
    {
        time CCACHE_DISABLE=1 "$@" -O2 -fexceptions -I "$SOURCE_DIR/libprof" -c sample.c -o sample.o
        size -A sample.o | awk '/^\.text/ { all += $2 } END { print all }'
    } 2>&1 | paste -s
}

# measure TITLE COMPILER-COMMAND...: the least time of five, each beside a build without scopes.
measure() {
    for _ in {1..5}; do
        echo "$(compile "${@:2}" -DPROF_DISABLE) $(compile "${@:2}")"
    done | awk -v title="$1" '
        function show(what, value, unit, target) {
            printf "  %-52s %9.3f %-9s %-4s (at most %g)\n", title ": " what, value, unit,
                value <= target ? "ok" : "MISS", target
        }
        { without = NR == 1 || $1 < without ? $1 : without; with = NR == 1 || $3 < with ? $3 : with }
        END {
            show("code for a site", ($4 - $2) / 300, "bytes", 48)
            show("compiling", with / without, "x", 2)
        }'
}

# shellcheck disable=SC2086 # CC and CXX may be several words
measure_both() {
    printf '\n%s\n' "$1"
    write_sample "$2" >sample.c
    measure C $CC
    measure C++ $CXX -x c++
}

measure_both '300 sites, in functions that cannot throw' 'int work(int) __attribute__((nothrow))'
measure_both '300 sites, each of which needs code for an exception too' 'int work(int)'
