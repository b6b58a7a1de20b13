#!/usr/bin/env bash
# The samples in the README and in the library's pages work as written, and every link leads somewhere.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# sample PAGE LANGUAGE: the page's first block in that language.
sample() {
    awk -v opening="\`\`\`$2" '$0 == "```" && inside { exit } inside; $0 == opening { inside = 1 }' "$SOURCE_DIR/$1"
}

sample README.md c | diff - "$SOURCE_DIR/examples/minimal.c" || fail "the README's program is not minimal.c"

sample docs/api.md c >api.c
# shellcheck disable=SC2086 # CC and CFLAGS are lists of words
"$BUILD_DIR/libtool" --silent --tag=CC --mode=link $CC $CFLAGS -Wall -Werror -no-install -o api \
    -I"$SOURCE_DIR/libprof" api.c "$BUILD_DIR/libprof/libprof.la"
./api >api.txt
[[ $CFLAGS == *-fsanitize=thread* ]] || expect_text api.txt 'of a core + libc locks'
for text in '99 frames' '  Solve' '  DrawText' 'Vsync (idle)' 'map=desert' '/World/Bodies  599'; do
    expect_text api.txt "$text"
done

sample docs/wire-format.md json >example.json
profview report --format json example.json >report.json
expect_json report.json '.processes[0] | .fps == 50 and .uncapped_fps == 200 and
    any(.scopes[]; .path == "/Step" and .total_ms == 250 and .half_cut_fps == 400 and .p50_ms == 5)'

sample docs/wire-format.md sh >listen.sh
start "$BUILD_DIR/examples/minimal"
hears_minimal() {
    rm -f "$PROF_DIR/mine.sock"
    [[ $(bash listen.sh) == *"\"pid\":$pid,"* ]]
}
eventually hears_minimal || fail "nanocat heard nothing"

cd "$SOURCE_DIR"
for page in docs/*.md; do
    grep -qF "($page)" README.md || fail "the README does not list $page"
done
grep -oHE '\]\([^)#]+' README.md docs/*.md | while IFS=: read -r page link; do
    [[ $link == *//* || -e $(dirname "$page")/${link#](} ]] || fail "$page links to ${link#](}"
done
