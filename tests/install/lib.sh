# shellcheck shell=bash
# Sourced by the installation tests: builds as a user would, and uses only what was installed.

# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
unset MAKEFLAGS MAKELEVEL MFLAGS TESTS CC CXX CFLAGS
prefix=$scratch/prefix

# Clones the last commit into ./source.
clone_source() {
    git clone --quiet "file://$SOURCE_DIR" source
}

# install_from FOLDER [CONFIGURE-ARGUMENT...]: builds inside the source tree.
install_from() (
    cd "$1"
    shift
    ./configure --quiet --prefix="$prefix" CFLAGS=-O0 "$@"
    make -s -j "$(nproc)"
    make -s install
)

# From here on, nothing can come from the source tree.
use_installation() {
    cp source/examples/minimal.c .
    rm -rf source
    export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
}

# The commands of docs/install.md.
# shellcheck disable=SC2046 # pkg-config prints several words
build_programs() {
    cp minimal.c minimal.cpp
    cc minimal.c -o shared-c $(pkg-config --cflags --libs libprof) -Wl,-rpath,"$prefix/lib"
    c++ minimal.cpp -o shared-cxx $(pkg-config --cflags --libs libprof) -Wl,-rpath,"$prefix/lib"
    cc minimal.c -o static-c -l:libprof.a -Wl,--as-needed \
        $(pkg-config --static --cflags --libs libprof)
    c++ minimal.cpp -o static-cxx -l:libprof.a -Wl,--as-needed \
        $(pkg-config --static --cflags --libs libprof)
    cc minimal.c -o disabled -DPROF_DISABLE $(pkg-config --cflags libprof)

    printf '%s\n' '#include <tracy/Tracy.hpp>' '#include <unistd.h>' \
        'int main() { for (;; FrameMark) { ZoneScopedN("Update"); usleep(10000); } }' >zones.cpp

    cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.13)
project(minimal C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PROF REQUIRED IMPORTED_TARGET libprof)
add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE PkgConfig::PROF)
enable_language(CXX)
find_package(Tracy CONFIG REQUIRED)
add_executable(zones zones.cpp)
target_link_libraries(zones PRIVATE Tracy::TracyClient)
CMAKE
    cmake -S . -B cmake-build -DTracy_DIR="$(pkg-config --variable=cmakedir libprof-tracy)"
    cmake --build cmake-build
    cp cmake-build/minimal from-cmake
    cp cmake-build/zones for-tracy
}

# satisfies_report JQ-FILTER [JQ-OPTION...]
satisfies_report() {
    profview report --format json --for 1 >report.json && satisfies report.json "$@"
}

# report_shows NAME
report_shows() {
    # shellcheck disable=SC2016 # the variable is jq's
    satisfies_report \
        '.processes[] | select(.name == $name) | .scopes[] | select(.path == "/Update").count > 0' \
        --arg name "$1"
}

check_installation() {
    [[ $(command -v profview) == "$prefix/bin/profview" ]] || fail "profview was not installed"
    build_programs

    local program programs=(shared-c shared-cxx static-c static-cxx from-cmake for-tracy)
    for program in "${programs[@]}"; do
        ldd "$program" >"$program.ldd"
        if [[ $program == static-* ]]; then
            ! grep libprof.so "$program.ldd" || fail "$program needs the shared library"
        else
            expect_text "$program.ldd" "$prefix/lib/libprof.so"
        fi
        start "./$program"
    done
    for program in "${programs[@]}"; do
        eventually report_shows "$program" || fail "profview does not report $program"
    done

    start profview run sleep 100
    eventually satisfies_report '.processes[] | select(.pid == '"$pid"').name == "sleep"' ||
        fail "profview run shows nothing"

    terminal new-session -d -s view -x 80 -y 24 profview --name shared-c
    expect_screen view Update
}
