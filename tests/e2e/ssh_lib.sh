# shellcheck shell=bash
# Debian's sshd, with throwaway accounts, keys and configuration.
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
