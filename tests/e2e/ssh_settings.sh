#!/usr/bin/env bash
# ssh:// under what users have in ~/.ssh/config: shared connections, jump hosts, many keys, silence.
# shellcheck source=tests/e2e/ssh_lib.sh
source "$SOURCE_DIR/tests/e2e/ssh_lib.sh"

# All hosts are the one sshd. A login to `revoked` takes a key of its own.
keys=()
for n in {0..7}; do
    ssh-keygen -q -t ed25519 -N '' -f "key$n"
    keys+=("    IdentityFile $scratch/key$n")
done
cp user_key.pub lasting.pub
cat key0.pub >>user_key.pub
rm key0.pub
cp user_key own_key
cat >.ssh/config <<END
Host jumped
    ProxyJump bastion
Host far
    ProxyJump game@jumped:2222,bastion
Host revoked_behind_jump
    ProxyJump bastion
Host behind_revoked
    ProxyJump revoked
Host behind_command
    ProxyCommand ssh -oBatchMode=yes -W %h:%p revoked
Host closed_behind_jump
    ProxyJump bastion
    Port 2223
Host revoked_many_keys
$(printf '%s\n' "${keys[@]}")
Host revoked*
    IdentityFile $scratch/key0
Host * !revoked*
    IdentityFile $scratch/own_key
Host *
    HostName 127.0.0.1
    Port 2222
    User game
    IdentitiesOnly yes
    UserKnownHostsFile $scratch/known_hosts
    LogLevel QUIET
Host * !revoked*
    ControlMaster auto
    ControlPath $PROF_DIR/master-%n
END
echo 'MaxStartups 100' >>sshd_config
# A newer sshd would ban us for the refused logins.
! grep -qai persourcepenalties "$sshd" || echo 'PerSourcePenalties no' >>sshd_config
start_sshd
start "$minimal"

declare -A viewer_of
watch() {
    start setsid profview relay "ssh://$1" >"$1.out" 2>"$1.log"
    viewer_of[$1]=$pid
    flowing "$1.out"
}

# open_session HOST: a session of the user's own, which prints a line now and then.
open_session() {
    start ssh "$1" 'while echo \"format\"; do sleep 0.1; done' >"$1.session"
    flowing "$1.session"
}

echo "Quitting leaves the user's other sessions alone, to the host and through each jump host."
for host in server jumped far; do
    watch "$host"
    open_session "$host"
    finish "${viewer_of[$host]}"
    flowing "$host.session"
    kill "$pid"
    wait "$pid" || true
    eventually eval "! compgen -G '$PROF_DIR/master-*'" >/dev/null || fail 'a master is still up'
done

echo 'A host that its jump host cannot reach yet is waited for.'
start profview relay ssh://closed_behind_jump 2>closed.log
await closed.log 'Connection refused; still trying'
finish "$pid"

echo 'A partition shows, though a master is up.'
open_session server
refusing=(revoked revoked_behind_jump behind_revoked revoked_many_keys)
for host in server far behind_command "${refusing[@]}"; do
    watch "$host"
done
cp lasting.pub user_key.pub
ip link set lo down
for host in server far behind_command "${refusing[@]}"; do
    await "$host.log" 'link lost'
done
ip link set lo up
flowing server.out
flowing far.out

echo 'A refused login is named, and not tried again.'
for host in "${refusing[@]}"; do
    await "$host.log" 'Start profview again to log in'
    ! wait "${viewer_of[$host]}" || fail "$host: it claims success"
done
expect_text revoked.log 'Permission denied'
expect_text behind_revoked.log 'Permission denied'
expect_text revoked_many_keys.log 'Too many authentication failures'

echo "What may be one, behind a silent command of the user's own, is tried ever more seldom."
await behind_command.log 'trying less often'
