# shellcheck shell=bash
# What the tests of sources and links share.

test_script=$(readlink -f "$0")
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

PATH+=:/usr/sbin
# shellcheck disable=SC2034 # read by the tests
minimal=$BUILD_DIR/examples/minimal

# isolate: starts the test again, as root of namespaces of its own with only loopback in them.
isolate() {
    local unshare=(unshare --map-root-user --mount --net)
    if [[ ${ISOLATED:-} ]]; then
        ip link set lo up
    elif "${unshare[@]}" ip link set lo up; then
        clean_up
        ISOLATED=1 exec "${unshare[@]}" "$test_script"
    else
        echo 'SKIP: this test needs iproute2, and a system that lets users make namespaces' >&2
        exit 77
    fi
}

# flowing FILE: more summaries come.
flowing() {
    await "$1" '"format"' $(($(wc -l <"$1") + 2))
}

# port_in LOG: the port that a relay got for port 0.
port_in() {
    await "$1" 'tcp://'
    grep -om1 'tcp://[^ ]*:[0-9]*' "$1" | sed 's/.*://'
}

# finish PID: ends a job as an administrator would, and expects success.
finish() {
    kill -TERM "$1"
    wait "$1" || fail "process $1 ended with status $?"
}
