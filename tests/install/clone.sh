#!/usr/bin/env bash
# A clone installs a working library and viewer, and building inside it leaves git nothing to see.

# shellcheck source=tests/install/lib.sh
source "$SOURCE_DIR/tests/install/lib.sh"

clone_source
autoreconf --install source
install_from source

make -s -C source -j "$(nproc)" check dist bench BENCH=none TESTS=tests/e2e/command_line.sh
git -C source status --porcelain >untidy
[[ ! -s untidy ]] || fail "these belong in .gitignore:" "$(cat untidy)"

use_installation
check_installation
