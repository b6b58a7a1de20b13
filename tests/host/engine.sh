#!/usr/bin/env bash
# The macros give the right rows in C++ as engines write it, with the flags of libprof.pc.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

only_under plain "it builds programs of its own, without this build's flags"

engine=$SOURCE_DIR/tests/host/engine
read -ra flags < <(sed -n 's/^Cflags: -I[^ ]*//p' "$BUILD_DIR/libprof.pc")
flags+=(-I "$SOURCE_DIR" -I "$SOURCE_DIR/libprof" -Wall -Wextra -Werror)
library=(-L "$BUILD_DIR/libprof/.libs" "-Wl,-rpath,$BUILD_DIR/libprof/.libs" -lprof)

# rows_of PROGRAM: each path with its calls, and each gauge with its value.
rows_of() {
    rm -f output.jsonl
    PROF_OUTPUT=output.jsonl "$1" || fail "$1 has left scopes open"
    # shellcheck disable=SC2016 # the variable is jq's
    jq -L "$SOURCE_DIR/tests/host" -rs 'include "figures"; last
        | (path_name(.contexts[].path) as $path | "\($path) \(calls($path))"),
          (.gauges[] | "\(.name) \(.value)")' output.jsonl | LC_ALL=C sort
}

# clang does not tell a function's own template arguments.
expected_from() {
    if [[ $1 == clang++ ]]; then
        sed '/load<float>/d; s/load<int> 1/load 2/; s/ \?<int> 1$/ 1/' "$engine/expected.txt"
    else
        cat "$engine/expected.txt"
    fi
}

for pair in gcc:g++ clang:clang++; do
    c=${pair%:*} cxx=${pair#*:}
    for options in '-std=c++11 -O0' '-std=c++20 -O2'; do
        echo "$cxx $options"
        "$c" "${flags[@]}" "${options#* }" -c "$engine/through_c.c"
        # shellcheck disable=SC2086 # two words
        "$cxx" "${flags[@]}" $options "$engine"/{main,other_file}.cpp through_c.o "${library[@]}"
        rows_of ./a.out | diff <(expected_from "$cxx") -
    done
    "$cxx" "${flags[@]}" -O2 -fPIC -shared "$engine/plugin.cpp" -o "$cxx.so" "${library[@]}"
    WITH=PLUGIN=$PWD/$cxx.so MODES=unwatched \
        scenario host unloads_a_plugin 'last | calls("/Plugin") == 2 and calls("/Game::update") == 2'
done

cat >module.cpp <<'CXX'
module;
#include <prof.h>
export module weather;
export inline void blow() { PROF_SCOPE("/Wind"); }
export template <class T> void fall(T) { PROF_SCOPE("/Rain"); }
CXX
printf 'import weather;\nint main() { blow(); fall(1); fall(2.0); }\n' >importer.cpp
modules_cxx=${MODULES_CXX:-g++}
if (($("$modules_cxx" -dumpversion | cut -d . -f 1) >= 15)); then
    "$modules_cxx" "${flags[@]}" -std=c++20 -fmodules -c module.cpp importer.cpp
    g++ module.o importer.o "${library[@]}"
    rows_of ./a.out | diff <(printf '/Rain 2\n/Wind 1\n') -
else
    skip_part "a module, as that needs g++ 15: set MODULES_CXX"
fi
finish
