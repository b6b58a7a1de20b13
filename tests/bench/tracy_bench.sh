#!/usr/bin/env bash
# Runs Tracy's client library beside ours, where it is installed. TRACY_PREFIX says where.
set -euo pipefail
printf '\nBeside Tracy, neither of them watched\n'

for prefix in "${TRACY_PREFIX:-}" "${CONDA_PREFIX:-}" /usr/local /usr; do
    [[ -d $prefix/include ]] || continue
    header=$(find "$prefix/include" -maxdepth 3 -path '*/tracy/Tracy.hpp' -print -quit)
    [[ -z $header ]] || break
done
if [[ -z ${header:-} ]]; then
    echo "  skipped: Tracy's client library was not found; set TRACY_PREFIX"
    exit 0
fi

# Tracy listens on every interface and broadcasts, so it runs where there is no network.
isolated=(unshare --map-root-user --net)
if ! "${isolated[@]}" true 2>/dev/null; then
    echo "  skipped: Tracy needs a network namespace of its own, and none can be made"
    exit 0
fi

peer=$BUILD_DIR/tests/bench/tracy_peer
# shellcheck disable=SC2086 # CXX may be several words
"$BUILD_DIR/libtool" --silent --tag=CXX --mode=link $CXX -O2 -pthread -no-install -o "$peer" \
    -DTRACY_ENABLE -I"$SOURCE_DIR" -I"$SOURCE_DIR/libprof" -isystem "${header%/tracy/Tracy.hpp}" \
    "$SOURCE_DIR/tests/bench/tracy_peer.cpp" "$BUILD_DIR/libprof/libprof.la" \
    "$BUILD_DIR/tests/support/libsupport.la" "$BUILD_DIR/protocol/libprotocol.la" \
    -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lTracyClient
PROF_DIR=/nonexistent TRACY_NO_SYS_TRACE=1 "${isolated[@]}" "$peer"
rm -f "$peer"
