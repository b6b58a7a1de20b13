#!/usr/bin/env bash
# prof.h compiles clean in every dialect, and -DPROF_DISABLE leaves no instruction.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

only_under plain "it uses nothing that this build has made"

sample=$SOURCE_DIR/tests/host/every_form.c
strict=(-I "$SOURCE_DIR/libprof" -pedantic -Wall -Wextra -Wshadow -Wconversion -Wundef -Wcast-qual
    -Wformat=2 -Werror)

# instructions COMPILER-COMMAND...
instructions() {
    "$@" -c "$sample" -o sample.o
    objdump -d --no-show-raw-insn sample.o | grep -E '^ +[0-9a-f]+:'
}

# check_dialect COMPILER-COMMAND...
check_dialect() {
    echo "$*"
    "$@" "${strict[@]}" -DWITH_MAIN -O2 -c "$sample" -o sample.o
    "$@" "${strict[@]}" -DWITH_MAIN -DPROF_DISABLE "$sample" -o disabled
    [[ -z $(./disabled) ]] || fail "it reports, though disabled"
}

# check_nothing_is_left COMPILER-COMMAND...
check_nothing_is_left() {
    for level in -O0 -O2; do
        instructions "$@" $level -DBARE >bare
        instructions "$@" $level -DPROF_DISABLE -I "$SOURCE_DIR/libprof" >disabled.s
        diff bare disabled.s || fail "$* $level leaves instructions"
    done
}

for pair in gcc:g++ clang:clang++; do
    c=${pair%:*} cxx=${pair#*:}
    for standard in c99 c11 gnu17; do
        check_dialect "$c" -std=$standard -Wstrict-prototypes -Wc++-compat
    done
    for switch in -{U,D}PROF_DISABLE; do
        "$c" -std=c99 "${strict[@]}" -Wdeclaration-after-statement -DSTATEMENTS_ONLY -DWITH_MAIN \
            "$switch" -fsyntax-only "$sample"
    done
    for standard in c++11 c++14 c++17 c++20; do
        check_dialect "$cxx" -x c++ -std=$standard -Wold-style-cast
    done
    check_nothing_is_left "$c"
    check_nothing_is_left "$cxx" -x c++

    for switch in -{U,D}PROF_DISABLE; do
        ! "$cxx" -x c++ -I "$SOURCE_DIR/libprof" "$switch" -fsyntax-only - 2>/dev/null \
            <<<$'#include <prof.h>\nvoid f(const char *name) { PROF_SCOPE(name); }' ||
            fail "$cxx $switch takes a name that is not a literal"
    done
done
