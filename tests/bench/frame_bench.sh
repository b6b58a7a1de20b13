#!/usr/bin/env bash
# Builds and runs frame_bench.cpp: beside Tracy's client library if that is installed, which
# TRACY_PREFIX can point to.
set -euo pipefail

for prefix in "${TRACY_PREFIX:-}" "${CONDA_PREFIX:-}" /usr/local /usr; do
    [[ -d $prefix/include ]] || continue
    header=$(find "$prefix/include" -maxdepth 3 -path '*/tracy/Tracy.hpp' -print -quit)
    [[ -z $header ]] || break
done

# Tracy listens on every interface and broadcasts, so it runs where there is only loopback.
isolated=(unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh)
tracy=()
if [[ -z ${header:-} ]]; then
    printf '\nWithout Tracy: its client library was not found; set TRACY_PREFIX\n'
    isolated=()
elif ! "${isolated[@]}" true 2>/dev/null; then
    printf '\nWithout Tracy: it needs a network namespace of its own, and none can be made\n'
    isolated=()
else
    tracy=(-DTRACY_CLIENT -DTRACY_ENABLE -isystem "${header%/tracy/Tracy.hpp}" -L"$prefix/lib"
        "-Wl,-rpath,$prefix/lib" -lTracyClient)
fi

program=$BUILD_DIR/tests/bench/frame_bench
trap 'rm -f "$program"' EXIT
# shellcheck disable=SC2086 # CXX may be several words
"$BUILD_DIR/libtool" --silent --tag=CXX --mode=link $CXX -O2 -pthread -no-install -o "$program" \
    -I"$SOURCE_DIR" -I"$SOURCE_DIR/libprof" "$SOURCE_DIR/tests/bench/frame_bench.cpp" \
    "$BUILD_DIR/libprof/libprof.la" "$BUILD_DIR/tests/support/libsupport.la" \
    "$BUILD_DIR/protocol/libprotocol.la" "${tracy[@]}"
PROF_DIR=/nonexistent TRACY_NO_SYS_TRACE=1 "${isolated[@]}" "$program"
