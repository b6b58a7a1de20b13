#!/usr/bin/env bash
# Any number of subscribers read the same stream, and none can hold a program up.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

# start_program NAME: it runs until end_program. Its id is in $pid.
start_program() {
    mkfifo "$1.in"
    PROF_NAME=$1 ${EMULATOR:+"$EMULATOR"} "$programs/host" works_until_told <>"$1.in" 2>"$1.err" &
    pid=$!
}

# end_program NAME PID
end_program() {
    echo >"$1.in"
    wait "$2" || fail "$1 ended with status $?:" "$(cat "$1.err")"
}

# hears FILE FILTER
hears() {
    eventually holds "$1" "$2" 2>/dev/null || fail "$1 does not satisfy $2"
}

expect_warning() {
    SAYS=$1 said_what_it_should || fail "not one line with '$1':" "$(cat stderr)"
}

# What is no live socket is passed over.
touch "$PROF_DIR/file.sock"
mkdir "$PROF_DIR/folder.sock"
start_watcher "$PROF_DIR/stale.sock"
kill -KILL "$pid"
wait "$pid" 2>/dev/null || true

# Two programs and two viewers, one of which is nanocat.
start_program one
one=$pid
start_watcher "$PROF_DIR/watcher.sock"
watcher=$pid
start nanocat --sub --bind "ipc://$PROF_DIR/nanocat.sock" --raw >nanocat.jsonl
start_program two
two=$pid
both='processes | map(select(calls("/Work") == 100).name) | sort == ["one", "two"]'
hears heard.jsonl "$both"
hears nanocat.jsonl "$both"
eventually grep -qxFf heard.jsonl nanocat.jsonl || fail "the two have no summary in common"

# A viewer is killed, and another takes its place.
kill -KILL "$watcher"
wait "$watcher" 2>/dev/null || true
: >heard.jsonl
start_watcher "$PROF_DIR/watcher.sock"
watcher=$pid
hears heard.jsonl "$both"

# A frozen viewer holds up no other, no fork and no exit.
kill -STOP "$watcher"
hears nanocat.jsonl "length > $(wc -l <nanocat.jsonl) + 3"
end_program one "$one"
PRINTS=goodbye MODES=unwatched WITH=PROF_DIR=$PROF_DIR scenario host runs_for_20_ms
wait $! || fail "a program does not get past a frozen viewer"
MODES=unwatched WITH=PROF_DIR=$PROF_DIR scenario host forks_every_3_ms
wait $! || fail "a program does not fork past a frozen viewer"
kill -CONT "$watcher"

# A program that ends before its first tick is heard. Exit waits only briefly for a viewer, so this
# one first works off what it missed.
hears heard.jsonl "any(.name == \"two\" and .time_ms > $(date +%s%3N))"
PROF_NAME=brief run_host host runs_for_20_ms
hears heard.jsonl 'any(.name == "brief" and .last and calls("/Work") == 100)'

# prof_shutdown waits for a subscriber that is slow to answer.
kill -STOP "$watcher"
PROF_NAME=patient start run_host host shuts_down_at_once
sleep 0.25
kill -CONT "$watcher"
wait "$pid"
hears heard.jsonl 'any(.name == "patient")'
end_program two "$two"
hears heard.jsonl 'any(.name == "two" and .last)'
[[ ! -s one.err && ! -s two.err ]] || fail "they said:" "$(cat one.err two.err)"

# A folder that others can write, or whose sockets' paths are too long, is named and not used.
long=$PROF_DIR/$(printf %0100d 0)
mkdir -m 700 "$long"
ln "$PROF_DIR/watcher.sock" "$long/"
PROF_NAME=refused PROF_DIR=$long run_host host works_for_a_while
expect_warning 'is too long'
chmod g+w "$PROF_DIR"
PROF_NAME=refused run_host host works_for_a_while
expect_warning 'can be written by other users'
holds heard.jsonl 'all(.name != "refused")' || fail "a refused folder was used"

# In a network of its own, no name can be found.
if unshare -rn true 2>/dev/null; then
    PROF_DIR=$PWD/none PROF_CONNECT=tcp://collector.invalid:7600 \
        unshare -rn ${EMULATOR:+"$EMULATOR"} "$programs/host" works_for_a_while 2>stderr
    expect_warning 'cannot find collector.invalid'
else
    skip_part "a name that cannot be found, as there are no network namespaces"
fi
