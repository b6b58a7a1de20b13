#!/usr/bin/env bash
# ssh:// against a real sshd.
# shellcheck source=tests/e2e/ssh_lib.sh
source "$SOURCE_DIR/tests/e2e/ssh_lib.sh"

asked_twice() {
    [[ $(terminal capture-pane -p -t login) == *password:*password:* ]]
}

echo 'A server that is not there yet is waited for.'
start profview relay ssh://server >watched.out 2>watched.log
viewer=$pid
await watched.log 'Connection refused; still trying'
start_sshd
await watched.log 'ssh://server: connected'
start "$minimal"
flowing watched.out

echo 'A silent partition shows as a lost link, which comes back with the network.'
ip link set lo down
await watched.log 'link lost'
ip link set lo up
flowing watched.out

echo 'Nothing stays running on the server, even after a killed viewer.'
kill -KILL "$viewer"
eventually no_sockets || fail 'the remote relay is still there'

echo 'The remote command can be chosen, and failures are named.'
fake_fleet 2 3 5 >remote.jsonl
fake_fleet 1 1 24000 | jq -c '.run = "large"' >>remote.jsonl
profview relay ssh://game@server:2222/ --remote-command 'cat remote.jsonl' 2>cat.log |
    cmp - remote.jsonl
refused 'profview was not found there' \
    profview relay ssh://server --remote-command 'PATH=/nowhere profview relay'
refused 'is not a folder' \
    profview relay ssh://server --remote-command 'PROF_DIR=passwd profview relay'
refused 'Permission denied' setsid -w profview relay ssh://stranger@server
refused 'Host key verification failed' setsid -w profview relay ssh://game@127.0.0.1:2222
refused 'cannot run ssh' env PATH="$BUILD_DIR" profview relay ssh://server
# shellcheck disable=SC2016 # must stay text
for name in -V -lgame@server 'server;true' '$(true)' 'a b@server' server:22x server/path ''; do
    refused 'with plain names' profview relay "ssh://$name"
done

echo 'A first summary that takes long to come through is known to be late.'
profview relay ssh://server >slow.json 2>slow.log --remote-command \
    'head -c 100 remote.jsonl; sleep 6; head -n 1 remote.jsonl | tail -c +101'
expect_json slow.json '.late_ms >= 1000'

echo 'ssh asks about the host key and for the password on the terminal.'
terminal new-session -d -s login -x 200 -y 50 \
    'profview relay ssh://game@127.0.0.1:2222 >asked.out; read -r _'
expect_screen login 'continue connecting'
terminal send-keys -t login yes Enter
expect_screen login 'password:'
terminal send-keys -t login wrong Enter
eventually asked_twice || fail 'no second prompt'
terminal send-keys -t login sesame Enter
flowing asked.out
! screen_shows login 'try again' || fail 'the right password seems to be refused'

echo 'It never asks again once it runs, and stops trying when that is refused.'
ip link set lo down
expect_screen login 'link lost'
ip link set lo up
expect_screen login 'Start profview again to log in'
