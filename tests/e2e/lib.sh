# shellcheck shell=bash
# Sourced by every end-to-end test: a scratch folder, a private PROF_DIR, polling and clean-up.

set -euo pipefail
: "${SOURCE_DIR:?run this through make check}" "${BUILD_DIR:?run this through make check}"
unset "${!PROF_@}" TMUX LINES COLUMNS NO_COLOR
export PATH="$BUILD_DIR:$BUILD_DIR/tests/e2e:$PATH" LC_ALL=C.UTF-8 TZ=UTC

scratch=$BUILD_DIR/tests/tmp/$(basename "$0" .sh)
rm -rf "$scratch"
mkdir -p "$scratch"
cd "$scratch"

# A socket's path holds 107 bytes at most, which a deep build tree would pass.
PROF_DIR=$(mktemp -d /tmp/libprof-test.XXXXXX)
export PROF_DIR XDG_DATA_HOME=$scratch/data
private_dir=$PROF_DIR

clean_up() {
    local job
    [[ ! -S $private_dir/tmux ]] || terminal kill-server 2>/dev/null || true
    # Only jobs that still run: the id of one that has ended may be someone else's by now.
    for job in $(jobs -p); do
        kill -KILL "$job" 2>/dev/null || true
    done
    wait 2>/dev/null || true
    rm -rf "$private_dir"
}
trap clean_up EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# skip_part TEXT: the test goes on without it, and tests/run.sh counts it as skipped.
skip_part() {
    echo "SKIPPED PART: $*"
}

# start COMMAND...: runs it in the background until the test ends, and sets $pid.
start() {
    "$@" &
    # shellcheck disable=SC2034 # read by the tests
    pid=$!
}

# eventually COMMAND...: polls until it succeeds. The deadline is generous: it is no speed test.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-40}))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

# satisfies FILE JQ-FILTER [JQ-OPTION...]: the filter gives at least one result, and each is true.
# `jq -e` alone would pass an empty file, and judge only the last of several results.
satisfies() {
    jq -en "${@:3}" "[inputs | ($2)] | length > 0 and all" "$1" >/dev/null
}

# expect_json FILE JQ-FILTER [JQ-OPTION...]
expect_json() {
    satisfies "$@" || fail "$1 does not satisfy $2:" "$(head -c 4000 "$1")"
}

# expect_text FILE TEXT
expect_text() {
    grep -qF -- "$2" "$1" || fail "no '$2' in $1:" "$(head -c 4000 "$1")"
}

# has FILE TEXT [TIMES]: the file has at least that many lines with the text.
has() {
    [[ -f $1 ]] && (($(grep -cF -- "$2" "$1") >= ${3:-1}))
}

# await FILE TEXT [TIMES]
await() {
    eventually has "$@" || fail "'$2' is not ${3:-1} times in $1:" "$(tail -c 2000 "$1")"
}

# expect_exit STATUS MESSAGE COMMAND...: leaves its output in `out` and `err`.
expect_exit() {
    local status=0
    "${@:3}" >out 2>err || status=$?
    ((status == $1)) || fail "${*:3} exits with $status, not $1:" "$(cat out err)"
    [[ -z $2 ]] || expect_text err "$2"
}

# refused MESSAGE COMMAND...: the command fails with status 2 and one line, which holds the message.
refused() {
    expect_exit 2 "$@"
    (($(wc -l <err) == 1)) || fail "${*:2}: not one line:" "$(cat err)"
}

no_sockets() {
    ! compgen -G "$PROF_DIR/*.sock" >/dev/null
}

# terminal TMUX-ARGUMENTS...: this test's own tmux server.
terminal() {
    tmux -u -f "$SOURCE_DIR/tests/e2e/tmux.conf" -S "$private_dir/tmux" "$@"
}

# screen_shows SESSION TEXT
screen_shows() {
    [[ $(terminal capture-pane -p -t "$1") == *"$2"* ]]
}

# expect_screen SESSION TEXT
expect_screen() {
    eventually screen_shows "$1" "$2" ||
        fail "no '$2' on the screen:" $'\n'"$(terminal capture-pane -p -t "$1")"
}
