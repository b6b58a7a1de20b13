# shellcheck shell=bash
# Sourced by the tests of `profview run`.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# build NAME SOURCE [FLAG...]: as a distribution would, fortified.
build() {
    # shellcheck disable=SC2086 # CC and CFLAGS are lists of words
    $CC $CFLAGS -O2 -pthread -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 \
        -I"$SOURCE_DIR/libprof" -o "$1" "$SOURCE_DIR/tests/preload/$2" "${@:3}"
}

# profile NAME COMMAND...: runs it in the background; `finish` then leaves NAME.json.
declare -A running
profile() {
    start profview run --output "$1.jsonl" "${@:2}"
    running[$1]=$pid
}

finish() {
    local name
    for name in "${!running[@]}"; do
        wait "${running[$name]}" || fail "$name exits with $?"
        [[ ! -s $name.jsonl ]] || profview report --format json "$name.jsonl" >"$name.json"
    done
    running=()
}

# expect_run NAME JQ-FILTER: of its only process.
expect_run() {
    expect_json "$1.json" "def row(\$path): first(.scopes[] | select(.path == \$path)) // {};
        def frames: [.loops[].frames];
        def lagged_in(\$path): any(.slow_frames[]; .work_ms >= 300 and .scopes[0].path == \$path);
        (.processes | length == 1) and (.processes[0] | $2)"
}

# has_library SONAME
has_library() {
    # shellcheck disable=SC2086 # CC is a list of words
    [[ $($CC -print-file-name="$1") == /* ]] || ! skip_part "$1 is not installed"
}
