# shellcheck shell=bash
# Sourced by the host tests: runs scenarios side by side, each once watched and once unwatched.
# EMULATOR names what runs the programs, if they are for another machine. With SAMPLED, their call
# stacks are sampled.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
programs=$BUILD_DIR/tests/host
chmod 711 "$private_dir" # for the programs that become another user
runs=0
# shellcheck disable=SC2034 # a filter for the scripts
all_counted='last | .last and calls("/Work") == 100'

case ${EMULATOR:+emulator}:${CFLAGS:-} in
emulator:*) variant=emulator ;;
*-fsanitize=*thread*) variant=tsan ;;
*-fsanitize=*address*) variant=asan ;;
*) variant=${SAMPLED:+sampled} variant=${variant:-plain} ;;
esac

# unless_under 'VARIANT...' REASON COMMAND...
unless_under() {
    if [[ " $1 " == *" $variant "* ]]; then
        skip_part "$(head -n 1 <<<"${*:3:4}" | cut -c 1-70), as under $variant $2"
    else
        "${@:3}"
    fi
}

# only_under 'VARIANT...' REASON: otherwise the whole script is skipped.
only_under() {
    [[ " $1 " != *" $variant "* ]] || return 0
    echo "skipped under $variant: $2"
    exit 77
}

with_profiled_children() {
    unless_under 'tsan emulator' 'a fork child may not start a thread' "$@"
}

# For a program that leaves LeakSanitizer no thread or /proc, or no way to see its parent's threads.
no_leak_check() {
    ASAN_OPTIONS=detect_leaks=0 "$@"
}

# start_watcher SOCKET: it writes to ./heard.jsonl and ./heard/, and its id is in $pid.
start_watcher() {
    mkdir -p heard
    start ${EMULATOR:+"$EMULATOR"} "$programs/watcher" "ipc://$1" heard >>heard.jsonl
    eventually nanomsg_listens "$1" || fail "the watcher does not listen"
}

nanomsg_listens() {
    grep -qE " 00010000 .* $1\$" /proc/net/unix
}

# holds FILE FILTER: the filter, which may use figures.jq, is true of the summaries in the file.
holds() {
    jq -L "$SOURCE_DIR/tests/host" -en "include \"figures\"; [inputs] | length > 0 and ($2)" "$1" \
        >/dev/null
}

# run_host PROGRAM NAME: returns when its children have ended too, as they hold the pipe.
run_host() {
    local settings
    read -ra settings <<<"${SAMPLED:+PROF_SAMPLE=1} ${WITH:-}"
    timeout -s KILL 90 env "${settings[@]}" ${EMULATOR:+"$EMULATOR"} "$programs/$1" "$2" \
        2>stderr | cat >stdout
}

said_what_it_should() {
    if [[ -n ${SAYS:-} ]]; then
        [[ $(wc -l <stderr) == 1 ]] && grep -qF -- "$SAYS" stderr
    else
        [[ $(grep -cvE "${MAY_SAY:-^$}" stderr) == 0 ]]
    fi
}

# check_scenario PROGRAM NAME [FILTER]
check_scenario() {
    local status=0
    if [[ -n ${UNTIL_TRUE:-} ]]; then
        eventually holds output.jsonl "$3" 2>/dev/null && echo true >held &
    fi
    run_host "$1" "$2" || status=$?
    if ((status == 77)); then
        skip_part "$1 $2, as $(tail -n 1 stderr)"
        exit 0
    fi
    ((status == 0)) || fail "status $status:" "$(cat stderr)"
    [[ -z ${PRINTS:-} ]] || expect_text stdout "$PRINTS"
    said_what_it_should || fail "it said: $(cat stderr)" $'\n'"expected: ${SAYS:-nothing}"
    [[ -z ${3:-} || -e held ]] || holds output.jsonl "$3" ||
        fail "expected: $3" $'\n'"$(tail -n 1 output.jsonl | head -c 3000)"
    [[ -z ${HEARD:-} || -z ${HEARS:-} ]] || eventually holds heard.jsonl "$HEARS" ||
        fail "the watcher has not heard: $HEARS"
}

# run_scenario MODE PROGRAM NAME [FILTER]: in a subshell, and a folder of its own.
run_scenario() {
    local mode=$1 watcher=''
    shift
    mkdir "$runs-$2-$mode" && cd "$_"
    PROF_DIR=$private_dir/$runs-$mode
    mkdir -m 700 "$PROF_DIR"
    ln -s "$PROF_DIR" dir
    trap '(($? == 0)) || echo "FAIL: in $PWD" | tee -a ../failures; ${watcher:+kill $watcher}' EXIT
    if [[ $mode == watched ]]; then
        export HEARD=$PWD/heard
        start_watcher "$PROF_DIR/watcher.sock"
        watcher=$pid
    fi
    [[ -z ${3:-} ]] || export PROF_OUTPUT=$PWD/output.jsonl
    check_scenario "$@"
    [[ -z $watcher ]] || kill -0 "$watcher" || fail "the watcher has refused a summary"
}

# scenario PROGRAM NAME [FILTER]: the program must succeed and say nothing, and the filter must hold
# of its PROF_OUTPUT. These variables change that:
#   WITH     settings for the program, as NAME=VALUE words
#   SAYS     what the one line on its stderr must hold
#   MAY_SAY  a pattern for lines that may be there
#   PRINTS   what its stdout must hold
#   HEARS    a filter that must hold of what the watcher has heard
#   MODES    watched, or unwatched, alone
# With UNTIL_TRUE, the program runs until the file `held` says that the filter has been true.
scenario() {
    local mode
    runs=$((runs + 1))
    for mode in ${MODES:-unwatched watched}; do
        while (($(jobs -pr | wc -l) >= ${AT_ONCE:-8})); do
            wait -n || true
        done
        run_scenario "$mode" "$@" &
    done
}

finish() {
    wait
    [[ ! -e failures ]] || fail "$(wc -l <failures) of the runs failed"
}
