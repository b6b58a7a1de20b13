#!/usr/bin/env bash
# Imports point one way, and each outside library is seen by one part alone.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# What each folder may include, beside itself. A subfolder goes by the longest match.
protocol='protocol/containers protocol protocol/report'
model="$protocol viewer/base viewer/model"
declare -A may_include=(
    [protocol/containers]=''
    [protocol]='protocol/containers'
    [protocol/report]=$protocol
    [libprof/base]=$protocol
    [libprof/private]="$protocol libprof/base"
    [libprof/measure]="$protocol libprof/base"
    [libprof/collect]="$protocol libprof/base libprof/measure"
    [libprof/sample]="$protocol libprof/base libprof/measure libprof/collect"
    [libprof/publish]="$protocol libprof/base libprof/private libprof/collect libprof/sample"
    [libprof]="$protocol libprof/base libprof/measure libprof/collect libprof/publish"
    [examples]=''
    [preload]=''
    [viewer/base]='protocol/containers'
    [viewer/chart]="$protocol viewer/base"
    [viewer/model]=$model
    [viewer/source]=$model
    [viewer/store]=$model
    [viewer/export]="$model viewer/chart"
    [viewer/tui]="$model viewer/chart"
    [viewer/cmd]="$model viewer/chart viewer/source viewer/store viewer/export viewer/tui"
    [viewer]="$model viewer/cmd"
)

part_of() {
    local part=$1
    until [[ $part != */* || -v may_include[$part] ]]; do
        part=${part%/*}
    done
    echo "$part"
}

# may_see PART HEADER
may_see() {
    case $2 in
    \<*curses*.h\> | \<term.h\> | \<panel.h\>) [[ $1 == viewer/tui ]] ;;
    \<sqlite3.h\>) [[ $1 == viewer/store ]] ;;
    \<microhttpd.h\>) [[ $1 == viewer/export ]] ;;
    \<elfutils/*) [[ $1 == libprof/sample ]] ;;
    \<nanomsg/*) [[ $1 == viewer/source || $1 == libprof/private ]] ;;
    \"libprof/prof.h\") [[ $1 == libprof || $1 == libprof/measure ]] ;;
    \<prof.h\>) [[ $1 == examples || $1 == preload ]] ;;
    \"preload/interface.h\") [[ $1 == preload || $1 == viewer/cmd || $1 == viewer/source ]] ;;
    \"libprof/base/stack_limits.h\") [[ $1 == preload || $1 == libprof/* ]] ;;
    \"*/*\") [[ " $1 ${may_include[$1]} " == *" $(part_of "${2//\"/}") "* ]] ;;
    \"*) [[ $1 == libprof || $1 == examples ]] ;; # what is installed or copied goes by name
    esac
}

# source_may_see FILE HEADER: in viewer/source, nothing includes the header of what drives it, and
# the socket helper's process shares only its interface with the rest.
source_may_see() {
    local file=${1#viewer/source/} header=${2//\"/}
    [[ $1 == viewer/source/* ]] || return 0
    case ${header#viewer/source/} in
    \<nanomsg/*) [[ $file == wire/* ]] ;;
    "$header" | monotonic.h | wire/interface.h) ;;
    sources.h) [[ $file == sources.c ]] ;;
    reader.h) [[ $file == reader.c || $file == sources.c ]] ;;
    wire/wire.h) [[ $file == wire/wire.c ]] ;;
    wire/*) [[ $file == wire/* ]] ;;
    *) [[ $file != wire/* ]] ;;
    esac
}

# violations FOLDER: one line for each.
violations() (
    cd "$1"
    grep -rE --include '*.[ch]' '^# *include' protocol libprof preload viewer examples |
        sed -E 's/:# *include *([^ ]+).*/ \1/' | while read -r file header; do
        may_see "$(part_of "$file")" "$header" || echo "$file includes $header"
        source_may_see "$file" "$header" || echo "$file includes $header"
    done
    (($(grep -rlE --include '*.[ch]' '^# *include *<nanomsg/' libprof | wc -l) <= 1)) ||
        echo "several files of libprof include nanomsg"
)

violations "$SOURCE_DIR" >found
[[ ! -s found ]] || fail "$(cat found)"

# The check itself must notice each kind.
mkdir -p wrong/{protocol,libprof,preload,examples,viewer/{model,tui,store}}
echo '#include "viewer/model/fleet.h"' >wrong/protocol/upward.c
echo '#include "viewer/store/db.h"' >wrong/viewer/tui/sideways.c
echo '#include <sqlite3.h>' >wrong/viewer/model/sql.c
echo '#include <curses.h>' >wrong/viewer/store/screen.c
echo '#include <nanomsg/nn.h>' | tee wrong/libprof/{one,two}.c >wrong/viewer/main.c
violations wrong >found
for text in upward.c sideways.c sql.c screen.c main.c 'several files'; do
    expect_text found "$text"
done

for pair in measure:lifecycle.h measure:collect/reader.h base:measure/thread.h \
    collect:publish/host.h publish:measure/thread.h private:publish/transport.h; do
    mkdir -p "wrong/libprof/${pair%:*}"
    echo "#include \"libprof/${pair#*:}\"" >"wrong/libprof/${pair%:*}/upward.c"
    violations wrong >found
    expect_text found "libprof/${pair%:*}/upward.c includes"
done

mkdir -p wrong/viewer/source/wire
for pair in file.c:sources.h ssh.c:reader.h socket.c:wire/queue.h wire/queue.c:wire/wire.h \
    wire/endpoint.c:source.h; do
    echo "#include \"viewer/source/${pair#*:}\"" >"wrong/viewer/source/${pair%:*}"
    violations wrong >found
    expect_text found "viewer/source/${pair%:*} includes"
done
