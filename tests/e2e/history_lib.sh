# shellcheck shell=bash
# Sourced by the tests of record, history, diff and changes, after lib.sh.

# sql DATABASE QUERY
sql() {
    sqlite3 -init /dev/null -batch -cmd '.timeout 30000' "$@"
}

# sql_gives DATABASE QUERY RESULT
sql_gives() {
    [[ -s $1 && $(sql "$1" "$2" 2>&1) == "$3" ]]
}

# expect_sql DATABASE QUERY RESULT
expect_sql() {
    sql_gives "$@" || fail "$2 gives $(sql "$1" "$2" 2>&1), not $3"
}

# scope PATH: a jq filter for that row of diff's JSON.
scope() {
    echo ".programs[0].scopes[] | select(.path == \"$1\")"
}

# contents DATABASE: what users can ask of it, without the numbers that depend on the order.
contents() {
    sql "$1" "SELECT uid, state, started, ended, frames, work_ms FROM runs ORDER BY uid;
        SELECT uid, path, count, total_ms, p99_ms, histogram
            FROM totals JOIN runs ON id = run ORDER BY 1, 2;
        SELECT uid, path, second, seconds, count, total_ms, frame_ms
            FROM samples JOIN runs ON id = run ORDER BY 1, 2, 3;
        SELECT number, work_ms, path FROM slow_frames
            JOIN slow_frame_scopes ON slow_frame = id ORDER BY 1, 2"
}

# expect_same_contents DATABASE DATABASE
expect_same_contents() {
    contents "$1" >"$1.contents"
    contents "$2" | diff "$1.contents" - >difference || fail "$1 and $2 differ: $(head difference)"
}
