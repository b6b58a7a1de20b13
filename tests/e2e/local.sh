#!/usr/bin/env bash
# Finding this user's programs: the folder, its sockets, and what becomes of processes.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

count_sockets() {
    find "$PROF_DIR" -type s | wc -l
}

# state_is STATE SOURCE...: of the first process in a report.
state_is() {
    [[ $(profview report --format json --for 2 "${@:2}" | jq -r '.processes[0].state') == "$1" ]]
}

echo 'A folder that will not do is named, with the reason.'
mkdir -m 777 open
: >file
refused 'can be written by other users' env PROF_DIR=open profview relay
refused 'is not a folder' env PROF_DIR=file profview relay
refused 'cannot create the folder' env PROF_DIR=missing/folder profview relay
refused 'too long for a socket' env PROF_DIR="$(printf 'd%.0s' {1..94})" profview relay

nothing_listens() {
    ! grep -qF " $PROF_DIR/" /proc/net/unix
}

echo 'Viewers that start together all hear a program, and clear away only dead sockets.'
PROF_DIR+=/new
start profview relay 2>killed.log
await killed.log "relaying local ($PROF_DIR, user "
[[ $(stat -c %a "$PROF_DIR") == 700 ]] || fail 'the folder is not private'
kill -STOP "$pid" # or it would start its helper again
kill -KILL "$(pgrep -P "$pid")" "$pid"
wait "$pid" || true
eventually nothing_listens || fail 'the socket has outlived its helper'
(($(count_sockets) == 1)) || fail 'there is no dead socket'
echo keep >"$PROF_DIR/notes.sock"
viewers=()
for n in {1..6}; do
    start env --default-signal=HUP profview relay LOCAL >"$n.out" 2>"$n.log" # even under nohup
    viewers+=("$pid")
done
PROF_OUTPUT=growing.jsonl start "$minimal"
program=$pid
for n in {1..6}; do
    await "$n.out" '"name":"minimal"'
done
(($(count_sockets) == 6)) || fail "$(count_sockets) sockets for six viewers"
expect_text "$PROF_DIR/notes.sock" keep

echo 'A viewer outlives the removal of its folder, and leaves no socket however it is ended.'
kill -INT "${viewers[1]}"
kill -HUP "${viewers[2]}"
kill -TERM "${viewers[@]:3}"
wait "${viewers[@]:1}"
(($(count_sockets) == 1)) || fail 'a socket was left behind'
rm -r "$PROF_DIR" || true
PROF_NAME=later start "$minimal"
await 1.out '"name":"later"'
finish "${viewers[0]}"
profview relay 2>head.log | head -n 1 >/dev/null || true
(($(count_sockets) == 0)) || fail 'a socket was left behind'

echo 'A recording that ends early is of a program that is gone, unless that still writes it.'
eventually state_is running growing.jsonl || fail 'a running program is not running'
kill -KILL "$program"
eventually state_is gone growing.jsonl || fail 'a killed program is not gone'
