#!/usr/bin/env bash
# The database survives kills, full disks and company, and leaves strangers alone.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

play_game game 1 fillers=20 slow=3 seconds=500 >one.jsonl
play_game tool 2 fillers=20 seconds=500 >two.jsonl
profview record --db clean.db one.jsonl two.jsonl

# Each run's totals agree with its samples, or a transaction was torn.
expect_sound() {
    expect_sql "$1" 'PRAGMA integrity_check; PRAGMA foreign_key_check' ok
    expect_sql "$1" "SELECT count(*) FROM totals AS t WHERE path = '/Draw' AND
        count IS NOT (SELECT sum(count) FROM samples WHERE run = t.run AND path = '/Draw')" 0
}

# Killed at any moment, even while it makes the file.
RANDOM=1
for round in {1..12}; do
    start profview record --db killed.db one.jsonl two.jsonl
    sleep "$(printf '0.%03d' $((RANDOM % (3 * round * round))))"
    kill -KILL "$pid" 2>/dev/null || true
    wait "$pid" || true
    if profview history --db killed.db >/dev/null 2>err; then
        expect_sound killed.db
    else
        grep -Eq 'no such database|nothing has been recorded' err || fail "$(cat err)"
    fi
done
profview record --db killed.db one.jsonl two.jsonl
expect_same_contents clean.db killed.db

# What came before a kill is there, readers work meanwhile, and the run does not look alive.
mkfifo feed
start profview record --db fed.db feed
exec 3>feed
head -20 one.jsonl >&3
eventually sql_gives fed.db 'SELECT frames FROM runs' 600 || fail 'nothing was written'
profview history --db fed.db /Draw >out
expect_text out '2.00 ms a frame'
kill -KILL "$pid"
exec 3>&-
profview history --db fed.db --format json >runs.json
expect_json runs.json '.runs[0] | .frames == 600 and .state == "unknown"'

# Three recorders make and fill one file at once, two of them with the same run.
pids=()
for file in one two one; do
    start profview record --db shared.db "$file.jsonl"
    pids+=("$pid")
done
for pid in "${pids[@]}"; do
    wait "$pid" || fail 'a recorder failed in company'
done
expect_same_contents clean.db shared.db

# No room: it says so and keeps what it had, and goes on once there is room.
head -100 one.jsonl | profview record --db full.db -
expect_exit 2 'full.db: disk I/O error' \
    prlimit --fsize=600000 profview record --db full.db one.jsonl two.jsonl
expect_sound full.db
expect_sql full.db 'SELECT frames >= 3000 FROM runs WHERE id = 1' 1
profview record --db full.db one.jsonl two.jsonl
expect_same_contents clean.db full.db

# Files that are not ours, or are newer, with and without changes still in their logs.
mkdir strangers
cp one.jsonl strangers/text
sql strangers/other 'CREATE TABLE runs (id)'
sql strangers/other-logged '.dbconfig no_ckpt_on_close on' 'PRAGMA journal_mode = WAL' \
    'CREATE TABLE runs (id)' >/dev/null
cp clean.db strangers/newer
sql strangers/newer 'PRAGMA user_version = 99'
cp clean.db strangers/newer-logged
sql strangers/newer-logged '.dbconfig no_ckpt_on_close on' 'PRAGMA user_version = 99' >/dev/null
fingerprint() {
    find strangers -type f ! -name '*-shm' -exec cksum {} + | sort
}
fingerprint >before
for command in 'record two.jsonl' history changes 'diff 1 2'; do
    read -ra words <<<"$command"
    for file in text other other-logged; do
        expect_exit 2 'not a profview database' profview "${words[@]}" --db "strangers/$file"
    done
    for file in newer newer-logged; do
        expect_exit 2 'version 99; this one knows' profview "${words[@]}" --db "strangers/$file"
    done
done
fingerprint | diff before -

expect_exit 2 'no such database' profview history --db absent.db
[[ ! -e absent.db ]] || fail 'a reader made a file'
expect_exit 2 'not a regular file' profview history --db feed
expect_exit 2 'No such file' profview record --db nowhere/x.db one.jsonl
head -c 30000 clean.db >cut.db
expect_exit 2 'malformed' profview changes --db cut.db
