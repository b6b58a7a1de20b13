#!/usr/bin/env bash
# bare_system.sh root|sudo [SUITE]: runs the README's two commands on the last commit, in a new
# Debian system that has only git in it: as root, or as a user with sudo.
# It needs root and debootstrap, and leaves that system in build/bare-root or build/bare-sudo.

# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../scripts/setup.sh"
[[ ${1:-} == root || ${1:-} == sudo ]] || die "usage: bare_system.sh root|sudo [SUITE]"
((EUID == 0)) || die "only root can make and enter a new system"
system=$root/build/bare-$1

# inside COMMAND...: its mounts and processes end with it. In a chroot, the tests could not make
# namespaces of their own.
inside() {
    # shellcheck disable=SC2016 # for the inner shell
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0"
        cd "$0"
        mount -t proc proc proc
        mount --rbind /dev dev
        pivot_root . mnt
        umount --lazy /mnt
        exec "$@"' "$system" "$@"
}

user=root packages=git
[[ $1 == root ]] || user=newcomer packages=git,sudo

say "making $system"
rm -rf --one-file-system "$system"
mkdir -p "$system"
logged "$system.log" unshare --mount debootstrap --variant=minbase --include="$packages" \
    "${2:-stable}" "$system"
echo '127.0.0.1 localhost' >"$system/etc/hosts"
git -C "$root" bundle create --quiet "$system/srv/libprof.bundle" HEAD

if [[ $user != root ]]; then
    inside useradd --create-home --shell /bin/bash "$user"
    echo "$user ALL=(ALL) NOPASSWD: ALL" >"$system/etc/sudoers.d/$user"
fi
inside su --login "$user" --command '
    git -c advice.detachedHead=false clone --quiet /srv/libprof.bundle libprof &&
    cd libprof && examples/demo.sh && tests/run.sh' </dev/null
