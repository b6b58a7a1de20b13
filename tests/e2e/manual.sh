#!/usr/bin/env bash
# The man pages and the docs are in step with the commands, their options and prof.h.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

docs=$SOURCE_DIR/docs
manual_tables <"$docs/profview.1" >fresh.1
diff "$docs/profview.1" fresh.1 || fail "docs/profview.1 is out of date: run 'make manual'"

for page in profview.1 libprof.3; do
    groff -man -ww -Tascii -P -cbou -rLL=200n "$docs/$page" >"$page" 2>warnings
    [[ ! -s warnings ]] || fail "$page: $(cat warnings)"
done

# expect_words FILE: each line of stdin is in the file as whole words, and there is at least one.
expect_words() {
    local words count=0
    while read -r words; do
        grep -qwF -- "$words" "$1" || fail "$1 lacks '$words'"
        count=$((count + 1))
    done
    ((count > 0)) || fail "found nothing to look for in $1"
}

# Each command and option is in the docs, and each that the docs use exists.
cat "$docs"/*.md >pages
cat pages profview.1 "$SOURCE_DIR/README.md" | sed -e ':join; /\\$/{N; s/\\\n//; b join}' |
    grep -oE "\bprofview [^\`|#>;']*" >uses
commands=$(sed -n 's/^\.SS profview //p' "$docs/profview.1")
for command in '' $commands; do
    profview ${command:+"$command"} --help | grep -oE '^  --[a-z-]+' >"options of $command"
    expect_words profview.1 <"options of $command"
    { echo "profview $command" && grep -vE 'help|version' "options of $command"; } |
        expect_words pages
done
while read -r _ command arguments; do
    [[ -f "options of $command" ]] || arguments="$command $arguments" command=
    [[ $command != run ]] || arguments=${arguments%% *} # further ones may be the program's
    for option in $(grep -oE '(^| )--[a-z-]+' <<<"$arguments" || true); do
        grep -qx "  $option" "options of $command" ||
            fail "the docs have 'profview $command $arguments', which takes no $option"
    done
done <uses

# Each page has the variables that its side reads.
grep -rhoE 'getenv\("[A-Z_]+' "$SOURCE_DIR/viewer" --include '*.c' | cut -d '"' -f 2 |
    expect_words profview.1
grep -rhoE '"PROF_[A-Z_]+"' "$SOURCE_DIR/libprof" --include '*.c' | tr -d '"' >settings

# libprof(3) declares exactly what prof.h does, and its NAME lists all of it, for the links.
sed -nE 's/ PROF_NOTHROW_.*/;/; s/^PROF_API //p; s/^#define (PROF_[A-Z_]+\([^)]*\)).*/\1;/p' \
    "$SOURCE_DIR/libprof/prof.h" | sort >declared
sed -n '/^SYNOPSIS/,/^DESCRIPTION/s/^ *\(.*;\)$/\1/p' libprof.3 | sort | diff declared - ||
    fail "the SYNOPSIS of libprof.3 differs from prof.h"
grep -oE '\w+\(' declared | tr -d '(' >names
sed -n '/^NAME/,/^SYNOPSIS/p' libprof.3 >name-section
expect_words name-section <names
sed -n '/^DESCRIPTION/,/^EXAMPLES/p' libprof.3 >description
cat names settings | expect_words description
cat names settings | expect_words "$docs/api.md"

sed -n '/^EXAMPLES/,/^SEE ALSO/{/^ /p}' libprof.3 >example.c
$CC -Wall -Werror -fsyntax-only -I "$SOURCE_DIR/libprof" example.c
