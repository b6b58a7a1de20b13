#!/usr/bin/env bash
# What programs are linked against stays as it was released: the soname, the functions with their
# types and versions, and the layout of a site. A new function is added to abi.txt, in a new version.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

shared=$BUILD_DIR/libprof/.libs/libprof.so
readelf --dynamic "$shared" >dynamic
expect_text dynamic 'soname: [libprof.so.2]'

# exports NM-ARGUMENT...: without version nodes, and the markers that AddressSanitizer adds.
exports() {
    nm --defined-only --extern-only --portability "$@" |
        awk 'NF > 1 && $2 != "A" && $1 !~ /^__odr_asan/ { print $2, $1 }' | sort
}

grep -v '^#' "$SOURCE_DIR/tests/fixtures/abi.txt" >pinned
sed -E 's/^(\S+) .*\b(prof_\w+)\(.*/T \2@@\1/' pinned | sort >expected
exports --dynamic "$shared" | diff expected - || fail "the shared library exports something else"
exports "$BUILD_DIR/libprof/libprof.a" | diff <(sed 's/@.*//' expected) - ||
    fail "the static library exports something else"

# A second declaration with other types does not compile.
cat >pinned.c <<C
#include <prof.h>
#include <stddef.h>
$(cut -d ' ' -f 2- pinned)
#define AT(member, offset, size) \\
    (offsetof(struct prof_site, member) == offset && sizeof((struct prof_site *)0)->member == size)
_Static_assert(AT(symbol_, 0, 8) && AT(key, 8, 4) && AT(line, 12, 4) && AT(name, 16, 8) &&
                   AT(file, 24, 8) && sizeof(struct prof_site) == 32, "a site");
_Static_assert(PROF_IDLE_ == 1 && PROF_BLOCK_ == 2 && PROF_SIGNATURE_ == 4 &&
                   PROF_REQUEST_FLAG_ == 8, "its flags");
C
$CC -fsyntax-only -I "$SOURCE_DIR/libprof" pinned.c

# Linked as usual, these would take the place of a plugin's own: see libprof/private/.
! grep -E 'NEEDED.*(nanomsg|cjson)' dynamic || fail "the library brings these into the program"

# Each thread that calls malloc costs 64 MB of address space: see libprof/base/heap.c.
nm --dynamic --undefined-only "$shared" >imports
! grep -E ' (malloc|calloc|realloc|reallocarray|strdup|v?asprintf|opendir|fopen)@' imports ||
    fail "these use the program's heap"
