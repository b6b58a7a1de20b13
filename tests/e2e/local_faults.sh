#!/usr/bin/env bash
# The local source under crowds of short programs, hang-ups, nonsense and aborts inside nanomsg.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

# start_viewer NAME: sets $viewer and $socket.
start_viewer() {
    start profview relay >"$1.out" 2>"$1.log"
    viewer=$pid
    await "$1.log" relaying
    socket=$(compgen -G "$PROF_DIR/*.sock")
}

fake_fleet 3000 1 3 >short.jsonl
fake_fleet 1 1 2500 >large.jsonl
(($(wc -c <large.jsonl) > 212992)) || fail "it fits in a socket's default buffer"

echo 'No summary of a crowd is lost: not to a viewer that is stopped, nor when it is told to end.'
start_viewer crowd
kill -STOP "$viewer"
short_publishers "$socket" 48 <short.jsonl
kill -TERM "$viewer"
kill -CONT "$viewer"
wait "$viewer"
sort short.jsonl | cmp - <(sort crowd.out)
no_sockets || fail 'a socket was left behind'

echo 'A viewer outlives an abort inside nanomsg, and programs find it again.'
start_viewer aborted
start "$minimal"
program=$pid
flowing aborted.out
short_publishers "$socket" 1 wrongly <large.jsonl
await aborted.log 'nanomsg aborted; opening the socket again'
flowing aborted.out
finish "$viewer"
kill "$program"
no_sockets || fail 'a socket was left behind'

echo 'It ends well while programs hang up at every point, and when all its processes get SIGTERM.'
for round in {1..4}; do
    start_viewer "rude$round"
    short_publishers "$socket" 2 rudely <large.jsonl 2>rude.log &
    await "rude$round.out" '"format"'
    pgrep -P "$viewer" | xargs -r kill -TERM
    finish "$viewer"
    wait $! || true
    no_sockets || fail 'a socket was left behind'
done

echo 'A killed viewer leaves no socket either.'
start_viewer killed
kill -KILL "$viewer"
eventually no_sockets || fail 'a socket was left behind'
