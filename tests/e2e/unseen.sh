#!/usr/bin/env bash
# Programs of other users, and behind a private /tmp, are named, with a command that sees them.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# In namespaces of its own, no other test's program is in /proc, and /tmp is new.
if (($$ != 1)); then
    unshare=(unshare --pid --kill-child --mount-proc)
    if ! "${unshare[@]}" setpriv --reuid 4242 --regid 4242 --clear-groups true; then
        echo 'SKIP: this test needs root, to be other users' >&2
        exit 77
    fi
    clean_up
    exec "${unshare[@]}" "$SOURCE_DIR/tests/e2e/unseen.sh"
fi

# The build tree may lie in /tmp, or where other users may not go.
mount -t tmpfs -o mode=755 none /mnt
cp "$BUILD_DIR/profview" "$BUILD_DIR"/libprof/.libs/libprof.so* /mnt
cp "$BUILD_DIR/tests/e2e/daemon" /mnt/game
rmdir "$private_dir"
mount -t tmpfs none /tmp
mkdir "$private_dir"
cd /tmp
unset PROF_DIR
export PATH=/mnt:$PATH LD_LIBRARY_PATH=/mnt
hash -r

as_user=(setpriv --reuid 4242 --regid 4242 --clear-groups)
as_nobody=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
# shellcheck disable=SC2016 # for the inner shell
private_tmp=(unshare --mount sh -c 'mount -t tmpfs none /tmp && exec "$@"' -)

advises() {
    "$@" report --for 1 --format json >out 2>err && grep -q 'To see it' err
}

sees_it() {
    sh -c "$1" >seen.json && satisfies seen.json ".processes[0].pid == $pid"
}

# check REASON COMMAND...: starts the program, and follows root's advice.
check() {
    start "${@:2}"
    eventually advises profview || fail "no advice for ${*:2}: $(cat err)"
    expect_text err "game (pid $pid) is profiled, but runs $1. To see it:"
    eventually sees_it "$(tail -n 1 err)" || fail "this shows nothing: $(cat err)"
    kill "$pid"
    wait "$pid" || true
}

profview report --for 0.1 2>err
(($(wc -l <err) == 1)) || fail "advice with no program: $(cat err)"

check 'as user 4242' "${as_user[@]}" game
check 'with a private /tmp' "${private_tmp[@]}" game
check 'as user nobody with a private /tmp' "${private_tmp[@]}" "${as_nobody[@]}" game
check 'as user 4242 with a private /tmp' "${private_tmp[@]}" game 4242
expect_text err nsenter
check 'as user 4242' "${as_user[@]}" env PROF_DIR="/tmp/it's \$(touch made)" game
[[ ! -e made ]] || fail "a folder's name ran as a command"
check 'with another PROF_DIR' env PROF_DIR=/tmp/elsewhere game

start "${as_nobody[@]}" game
eventually advises "${as_user[@]}" profview || fail "no advice for a plain user: $(cat err)"
expect_text err '  sudo -u nobody /mnt/profview report --for 1'

"${as_nobody[@]}" profview report --for 0.1 >out 2>err
PROF_DIR=/tmp/libprof-$(id -u nobody) refused "to see that user's programs, run: setpriv" \
    profview report --for 1 --format json
eventually sees_it "$(sed 's/.*, run: //' err)" || fail "this shows nothing: $(cat err)"

terminal new-session -d -s view -x 80 -y 24 'profview; exec sleep 60'
expect_screen view "game (pid $pid) is profiled, but runs as user nobody. To see it:"
terminal send-keys -t view q
expect_screen view '--clear-groups /mnt/profview'
