#!/usr/bin/env bash
# The release tarball installs a working library and viewer.

# shellcheck source=tests/install/lib.sh
source "$SOURCE_DIR/tests/install/lib.sh"

clone_source
(cd source && autoreconf --install && ./configure --quiet && make -s dist)
mv source/libprof-*.tar.gz .
rm -rf source

mkdir source
tar -xzf libprof-*.tar.gz -C source --strip-components 1
install_from source
use_installation
check_installation
