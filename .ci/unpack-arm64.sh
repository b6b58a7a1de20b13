#!/usr/bin/env bash
# unpack-arm64.sh FOLDER PACKAGE...: unpacks Debian's arm64 packages, and those they depend on, for
# a cross build. apt keeps its state in that folder, so the system gains no second architecture.
set -euo pipefail

folder=$1
shift
[[ $(cat "$folder/unpacked" 2>/dev/null) != "$*" ]] || exit 0
mkdir -p "$folder"/apt/{lists,archives}/partial
touch "$folder/apt/status"

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$folder/apt" -o Dir::State::status="$folder/apt/status"
    -o Dir::Cache="$folder/apt" -o Dir::Cache::archives="$folder/apt/archives")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "$@"

for package in "$folder"/apt/archives/*.deb; do
    case ${package##*/} in
    libc6* | libc-* | libgcc* | gcc-*) ;; # the cross compiler brings its own
    *) dpkg --extract "$package" "$folder" ;;
    esac
done
echo "$*" >"$folder/unpacked"
