#!/usr/bin/env bash
# unpack.sh PACKAGE: prints the folder that holds the files of this Debian package. Installing a
# server would start it on every interface, so the tests unpack theirs. Status 77, which skips a
# test, says that the package cannot be had:
#
#   root=$("$SOURCE_DIR/tests/e2e/unpack.sh" prometheus)
set -euo pipefail
package=$1

# The builds in build/VARIANT share one download.
cache=$BUILD_DIR/tests/packages
if [[ $BUILD_DIR == "$SOURCE_DIR"/build/* && -w $SOURCE_DIR/build ]]; then
    cache=$SOURCE_DIR/build/packages
fi
mkdir -p "$cache"
cd "$cache"

exec 9>"$package.lock"
flock 9
if [[ ! -d $package ]]; then
    rm -rf "$package.new"
    mkdir "$package.new"
    trap 'rm -rf "$package.new"' EXIT
    if ! log=$(cd "$package.new" && apt-get download "$package" 2>&1 && dpkg -x ./*.deb root 2>&1); then
        echo "SKIP: cannot download Debian's $package: ${log##*$'\n'}" >&2
        exit 77
    fi
    mv "$package.new/root" "$package"
fi
echo "$cache/$package"
