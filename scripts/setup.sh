# shellcheck shell=bash
# Sourced by examples/demo.sh, tests/run.sh and .ci/run: installs what is missing, and builds.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 2
}

# packages_for JOB...
packages_for() {
    local job names
    while read -r job names; do
        [[ " $* " != *" $job "* || -z $job ]] || tr -s ' ' '\n' <<<"$names"
    done <"$root/scripts/packages.txt"
}

package_is_installed() {
    [[ $'\n'$(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == *$'\n'installed* ]]
}

# packages_missing JOB...
packages_missing() {
    local entry package
    packages_for "$@" | while read -r entry; do
        package=${entry%\?}
        package_is_installed "$package" && continue
        [[ $entry == *\? && -z $(apt-cache policy "$package") ]] || echo "$package"
    done
}

# packages_install JOB...: touches the system only if a package is missing.
packages_install() {
    local missing as_root=()
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        say "this system has no apt. It needs its own versions of these Debian packages:" \
            "$(packages_for "$@" | paste -sd ' ')"
        return
    fi

    mapfile -t missing < <(packages_missing "$@")
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            die "packages are missing, and so is sudo. As root, run:" \
                "apt-get install --no-install-recommends ${missing[*]}"
        as_root=(sudo)
    fi
    say "these packages are missing, and ${as_root[*]:+sudo }apt-get will install them:" \
        "${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300)
    # One broken source of the user's fails the update, but need not fail the installation.
    "${apt[@]}" update >&2 || true
    local announced=${missing[*]}
    mapfile -t missing < <(packages_missing "$@")
    [[ ${missing[*]} == "$announced" ]] || say "on this release, that is: ${missing[*]}"
    "${apt[@]}" install --no-install-recommends --no-remove "${missing[@]}" >&2 ||
        die "could not install: ${missing[*]}"
}

# logged LOG COMMAND...: shows the command's output only if it fails.
logged() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 && return
    tail -n 40 "$log" >&2
    die "$1 failed; all its output is in $log"
}

# project_configure NAME [CONFIGURE-ARGUMENT...]: sets $build_dir to build/NAME, and enters it.
project_configure() {
    build_dir=$root/build/$1
    shift
    mkdir -p "$build_dir"
    cd "$build_dir"
    logged "$build_dir/autoreconf.log" autoreconf --install ../..
    # Objects do not depend on the flags they were made with.
    if [[ -f Makefile && $(cat arguments 2>/dev/null) != "$*" ]]; then
        logged "$build_dir/make.log" make clean
    fi
    logged "$build_dir/configure.log" ../../configure "$@"
    echo "$*" >arguments
}

# project_build NAME [CONFIGURE-ARGUMENT...]: the same, and builds there.
project_build() {
    if [[ $* == default && -f $root/config.status ]]; then
        # Autoconf allows no second build beside one inside the source tree.
        build_dir=$root
        cd "$build_dir"
    else
        say "building in build/$1"
        project_configure "$@"
    fi
    logged "$build_dir/make.log" make -j "$(nproc)"
}
