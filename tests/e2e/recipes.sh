#!/usr/bin/env bash
# The programs of docs/recipes.md build as written, and give the figures that the page promises.
# A busy machine only adds time, so times are held to lower bounds and to each other.

# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

# run_recipe HEADING FILE [COMPILER-ARGUMENT...]: leaves its processes' figures in report.json.
run_recipe() {
    local compiler=$CC
    [[ $2 != *.cpp ]] || compiler=$CXX
    awk -v heading="## $1" '$0 == heading { found = 1 } $0 == "```" && inside { exit }
        inside; found && /^```c/ { inside = 1 }' "$SOURCE_DIR/docs/recipes.md" >"$2"
    # shellcheck disable=SC2086 # the compiler and CFLAGS are lists of words
    "$BUILD_DIR/libtool" --silent --tag=CC --mode=link $compiler $CFLAGS -Wall -Wextra -Werror \
        -pthread -no-install -o "${2%.*}" -I"$SOURCE_DIR/libprof" "${@:2}" "$BUILD_DIR/libprof/libprof.la"
    PROF_OUTPUT=$2.jsonl "./${2%.*}"
    profview report --format json "$2.jsonl" >report.json
    expect '.losses | all(. == 0)'
}

# expect JQ-FILTER: it holds for each process.
expect() {
    # shellcheck disable=SC2016 # a variable of jq's
    expect_json report.json 'def row($path): [.scopes[] | select(.path == $path)][0];
        .processes[] | '"$1"
}

run_recipe 'A job system' jobs.c
expect '.frames == 50 and row("/Pathfind").count == 50'
expect 'any(.slow_frames[].scopes; .[0].path == "/Pathfind" and .[0].self_ms >= 490 and
    (.[0].thread | startswith("worker-")) and .[1].path == "/Wait for Jobs")'
# That the frame waits for the job is a guess, so its gain never stands without the low end.
profview record --db jobs.db jobs.c.jsonl
profview changes --db jobs.db >changes.txt
grep -q 'half-cut  *at least' changes.txt || fail "changes gives a job no low end"

run_recipe Fibers fibers.c
expect 'row("/Physics") | .count == 20 and .min_ms >= 0.99'
expect 'row("/Render") | .count == 20 and .min_ms >= 4.95'
expect 'row("/Physics").total_ms + row("/Render").total_ms <= .uptime_ms + 1 and .open == []'

run_recipe 'C++20 coroutines' coroutines.cpp -std=c++20
expect '.kind == "request" and .frames == 10 and .frame_ms - .work_ms >= 19.8 and .work_ms >= 2.5'
expect 'row("/Download").count == 10 and row("/Download/Unpack").count == 8'
expect '(row("/Download").total_ms - 10 * .work_ms | fabs) < 0.1'

if lua_flags=$(pkg-config --cflags --libs lua5.4); then
    # shellcheck disable=SC2086 # a list of words
    run_recipe Lua lua.c -I"$SOURCE_DIR/examples/lua" "$SOURCE_DIR/examples/lua/profile_lua.c" $lua_flags
    expect 'row("/Script/update game.lua/hud game.lua").count == 20'
    expect 'row("/Coroutines/patrol game.lua/coroutine.yield").count == 20'
else
    skip_part "the Lua recipe, as Lua 5.4 is not installed"
fi

printf 'GET %s\n' {1..50} huge >commands
run_recipe 'An event loop' events.c <commands
expect 'row("/GET").count == 51 and row("/Poll").idle and ([.loops[].kind] | unique) == ["frame", "request"]'
expect 'any(.slow_frames[]; .request == "/GET" and .notes == ["GET huge"] and .work_ms >= 495)'

run_recipe 'A pool' pool.c
expect '.kind == "request" and .frames == 200 and row("/POST ∕orders/Query").count == 200'
expect '.situations | map({(.value): .}) | add |
    .large.frames == 20 and .large.work_ms >= 19.8 and .small.frames == 180'

if [[ $CFLAGS == *-fsanitize=thread* ]]; then
    skip_part "the forking server, as under tsan a fork child may not start a thread"
else
    run_recipe 'A forking server' forks.c
    expect_json report.json '[.processes[] | [.child, .frames]] | sort ==
        [[false, 0], [false, 30], [false, 30], [true, 0]]'
    expect '.state == "exited"'
fi
