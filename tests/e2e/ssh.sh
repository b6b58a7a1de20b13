#!/usr/bin/env bash
# ssh:// against Debian's sshd, with throwaway accounts, keys and configuration.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

unpacked=$("$SOURCE_DIR/tests/e2e/unpack.sh" openssh-server)
sshd=$unpacked/usr/sbin/sshd
isolate

# In this test's namespaces we are root, and the server's account is game, with password "sesame".
# shellcheck disable=SC2016 # a password hash
hash='$5$test$XWiI1iWOXpYXhqRTQdVhgUNYwuD85OfrYfnuo3jV/h0'
printf '%s\n' "root:x:0:0::$scratch:/bin/sh" "game:$hash:1000:1000::$scratch:/bin/sh" >passwd
mount --bind passwd /etc/passwd
mount -t tmpfs none /etc/ssh
mkdir -m 700 .ssh
ssh-keygen -q -t ed25519 -N '' -f host_key
ssh-keygen -q -t ed25519 -N '' -f user_key
echo "[127.0.0.1]:2222 $(cat host_key.pub)" >known_hosts
cat >.ssh/config <<END
Host server
    HostName 127.0.0.1
    Port 2222
    User game
    IdentityFile $scratch/user_key
    IdentitiesOnly yes
    UserKnownHostsFile $scratch/known_hosts
END
chmod 600 .ssh/config
cat >sshd_config <<END
ListenAddress 127.0.0.1:2222
HostKey $scratch/host_key
AuthorizedKeysFile $scratch/user_key.pub
PidFile none
StrictModes no
SetEnv PATH=$BUILD_DIR:/usr/bin:/bin PROF_DIR=$PROF_DIR
END
# A newer sshd leaves each connection to further programs.
for stage in Session Auth; do
    program=$unpacked/usr/lib/openssh/sshd-${stage,}
    [[ ! -x $program ]] || echo "Sshd${stage}Path $program" >>sshd_config
done

start_sshd() {
    start unshare --map-user=1000 --map-group=1000 "$sshd" -D -e -f sshd_config 2>sshd.log
    await sshd.log 'Server listening'
}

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
