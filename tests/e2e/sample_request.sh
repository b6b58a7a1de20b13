#!/usr/bin/env bash
# The key that asks for sampling: here, through a real sshd, and over plain TCP.
# shellcheck source=tests/e2e/ssh_lib.sh
source "$SOURCE_DIR/tests/e2e/ssh_lib.sh"

# view SESSION ARGUMENTS: sets $viewer.
view() {
    terminal new-session -d -s "$1" -x 100 -y 30 bash -c "echo \$\$ >$1.pid; exec profview $2"
    expect_screen "$1" "target $target"
    viewer=$(<"$1.pid")
}

is_asked() {
    compgen -G "$PROF_DIR/*.sock.*.sample" >/dev/null
}

is_not_asked() {
    ! is_asked
}

is_not_sampling() {
    ! screen_shows "$1" ', sampling'
}

# ask SESSION
ask() {
    terminal send-keys -t "$1" S
    eventually is_asked || fail "no request from the viewer '$1'"
    expect_screen "$1" ', sampling'
}

expect_end() {
    eventually is_not_asked || fail "the request outlived $1"
}

start_sshd
PROF_NAME=target start "$BUILD_DIR/tests/e2e/ticking_program"
target=$pid

echo 'The key starts it and stops it, and so does the end of the viewer.'
view here local
ask here
terminal send-keys -t here S
expect_end 'the second key'
eventually is_not_sampling here || fail 'the program samples on'
ask here
kill -KILL "$viewer"
expect_end 'a killed viewer'

echo 'What a killed socket helper leaves is cleared away, and the request is made anew.'
view again local
ask again
before=$(echo "$PROF_DIR"/*.sample)
read -r helper _ <"/proc/$viewer/task/$viewer/children" || true
kill -KILL "$helper"
eventually test ! -e "$before" || fail 'a dead socket still has its request'
eventually is_asked || fail 'the new socket has no request'
terminal send-keys -t again q
expect_end 'a viewer that quit'

echo 'Plain TCP carries no request, and a relay takes only well-formed ones.'
start profview relay --serve tcp://127.0.0.1:7600 2>serve.log
await serve.log 'serving on'
view tcp tcp://127.0.0.1:7600
terminal send-keys -t tcp S
expect_screen tcp 'Plain TCP cannot tell who asks'
terminal send-keys -t tcp q
mkfifo requests
profview relay <requests > >(cat >relayed) 2>relay.log &
relay=$!
exec 5>requests
printf '%s\n' 'sample ../outside ' "sample $(printf '%09000d' 0) " nonsense 'sample good ' \
    'sample a/b ' >&5
eventually is_asked || fail 'the relay made no request'
made=$(echo "$PROF_DIR"/*.sample)
[[ $made == "$PROF_DIR"/????????.sock.good.sample ]] || fail "the relay made $made"
finish "$relay"
exec 5>&-
expect_end 'its relay'

echo 'Through ssh it ends with a link that falls silent, comes back with it, and ends with a kill.'
view far ssh://server
ask far
ip link set lo down
expect_end 'the link'
ip link set lo up
eventually is_asked || fail 'no request once the link was back'
kill -KILL "$viewer"
expect_end 'a killed viewer at the other end'
