#!/usr/bin/env bash
# configure names what stops it, and --disable-viewer needs only the library's packages.

# shellcheck source=tests/install/lib.sh
source "$SOURCE_DIR/tests/install/lib.sh"

declare -A package_of=(
    [nanomsg]=libnanomsg-dev [libcjson]=libcjson-dev [libdw]=libdw-dev [ncursesw]=libncurses-dev
    [sqlite3]=libsqlite3-dev [libmicrohttpd]=libmicrohttpd-dev
)

# hide_modules MODULE...: pkg-config then sees everything on this system but these.
hide_modules() {
    local folders folder module
    IFS=: read -ra folders < <(pkg-config --variable pc_path pkg-config)
    rm -rf modules
    mkdir modules
    for folder in "${folders[@]}"; do
        [[ ! -d $folder ]] || cp -rnL "$folder/." modules
    done
    for module in "$@"; do
        rm "modules/$module.pc"
    done
    export PKG_CONFIG_LIBDIR=$scratch/modules
}

clone_source
autoreconf --install source

mkdir 'odd name'
! (cd 'odd name' && ../source/configure --quiet) 2>error || fail "configure passed in 'odd name'"
expect_text error 'holds a space'

for module in "${!package_of[@]}"; do
    hide_modules "$module"
    ! (cd source && ./configure --quiet) 2>error || fail "configure passed without $module"
    expect_text error "install ${package_of[$module]}"
    hide_modules
    sed -i 's/^Version:.*/Version: 0.9/' "modules/$module.pc"
    ! (cd source && ./configure --quiet) 2>error || fail "configure passed with an old $module"
    expect_text error "or later is missing: install ${package_of[$module]}"
done

hide_modules ncursesw sqlite3 libmicrohttpd cmocka
install_from source --disable-viewer
! make -s -C source check 2>error || fail "make check passed without cmocka"
expect_text error libcmocka-dev
[[ ! -e $prefix/bin/profview ]] || fail "the viewer was installed"

use_installation
build_programs
! ldd shared-c | grep -E 'curses|sqlite|microhttpd' || fail "the library needs the viewer's"

# The viewer of another build stands in for the collector.
start "$BUILD_DIR/profview" relay --listen 127.0.0.1:0 >collected 2>collector.log
start env PROF_CONNECT="tcp://127.0.0.1:$(port_in collector.log)" ./shared-c
await collected Update
