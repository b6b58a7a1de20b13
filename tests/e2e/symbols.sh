#!/usr/bin/env bash
# Both libraries offer a program the API and no other name, and the shared one has a soname.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

shared=$BUILD_DIR/libprof/.libs/libprof.so
readelf --dynamic "$shared" >dynamic
grep -qE 'SONAME.*\[libprof\.so\.[0-9]+\]' dynamic || fail "no soname in:" "$(cat dynamic)"

# names NM-ARGUMENT...: without version nodes, and the markers that AddressSanitizer adds.
names() {
    nm --defined-only --extern-only --portability "$@" |
        awk 'NF > 1 && $2 != "A" && $1 !~ /^__odr_asan/ { sub(/@.*/, "", $1); print $1 }' | sort -u
}

names --dynamic "$shared" >shared.names
names "$BUILD_DIR/libprof/libprof.a" >static.names
! grep -v '^prof_' shared.names static.names || fail "these names leak"
diff shared.names static.names || fail "the two libraries differ"

# Each thread that calls malloc costs 64 MB of address space: see libprof/base/heap.c.
nm --dynamic --undefined-only "$shared" >imports
! grep -E ' (malloc|calloc|realloc|reallocarray|strdup|v?asprintf|opendir|fopen)@' imports ||
    fail "these use the program's heap"

sed -n 's/^PROF_API .*\b\(prof_[a-z_]*\)(.*/\1/p' "$SOURCE_DIR/libprof/prof.h" >api.names
expect_text api.names prof_frame
! grep -vxFf shared.names api.names || fail "prof.h declares these, but they are not exported"
