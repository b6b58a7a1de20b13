#!/usr/bin/env bash
# profview history and changes: filters, plots, comparisons and shifts.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

odd=$'it\'s "odd"; DROP TABLE runs\e[2J'
{
    play_game game 1 host=alpha build=1.0 seconds=100 solve=4.5 seconds=100
    play_game game 2 host=alpha build=1.1 start=86400 solve=6 seconds=60 scope=/Load/Solve seconds=2
    play_game game 3 host=beta build=1.1 start=86400 solve=6 seconds=60 crash
    play_game game 4 host=gamma build=1.1 start=86410 solve=12 seconds=60
    play_game "$odd" 5 frames=0 start=200000 seconds=60
} >all.jsonl
profview record --format json all.jsonl >announced.jsonl

expect_runs() {
    profview history --format json "${@:2}" >runs.json
    expect_json runs.json "[.runs[].pid] == $1"
}
expect_runs '[1,2,3,4,5]'
expect_json runs.json '.runs[2] | .state == "gone" and .started == "2023-11-15T22:13:20.000Z"'
expect_runs '[1,2,3,4]' --name game
expect_runs '[5]' --name "$odd"
expect_runs '[1,2,4]' --host '*[hm]a'
expect_runs '[2]' --host alpha --build 1.1
expect_runs '[2,3,4]' --since 2023-11-15 --until '15 Nov 2023'
TZ=JST-9 expect_runs '[1]' --until 2023-11-15
expect_runs '[]' --since 2h
expect_exit 2 'day or the month' profview history --since 11/12/2023
expect_exit 2 'later than' profview history --since today --until 2023-01-01
expect_exit 2 'no run 9' profview history --run 9

for command in history 'history /Draw' changes 'diff 5 5' 'history --run 5'; do
    read -ra words <<<"$command"
    profview "${words[@]}" >out
    expect_text out 'DROP TABLE runs\x1b[2J'
done

profview history --run 3 --format json >run.json
profview report --pid 3 --format json all.jsonl | diff - run.json

# One path within a run, and in part of it.
profview history --run 1 --format json step/solve/ >path.json
expect_json path.json '.path == "/Step/Solve" and (.programs[0] | .per == "frame" and
    (.samples | length) == 200 and (.distribution | map(.count) | add) == 12000)'
profview history --run 1 --since '2023-11-14 22:15:00' --format json /Step/Solve >path.json
expect_json path.json '.programs[0] | (.samples | length) == 100 and (.mean_ms - 4.6 | fabs) < 0.3'
expect_exit 2 'could be /Step/Solve or /Load/Solve' profview history Solve
expect_exit 2 "has a scope '/Nothing'" profview history /Nothing

# The length of the frames, with their idle time.
profview history --run 1 --format json '(length)' >path.json
expect_json path.json '.path == "(length)" and (.programs[0] | .per == "frame" and
    (.samples | length >= 8 and all(.mean_ms - 16.67 | fabs < 0.1)))'
refused "has a scope '(length) audio'" profview history '(length) audio'
refused '(length) has no frames' profview history --run 5 '(length)'

# A scope that turns up late cost nothing before, and as much in all as the run's report says.
profview history --format json /Load/Solve >path.json
expect_json path.json '.programs[0] | (.mean_ms * 62 * 60 - 100 | fabs) < 0.01 and
    (.samples | map(.mean_ms * 60 | round) | .[0] == 0 and .[60] == 100)'

# It is slow only on that machine.
profview history --build 1.1 --format json /Step/Solve >path.json
expect_json path.json '.programs[0].hosts | .[0].host == "gamma" and
    map(select(.verdict == "slower").host) == ["gamma"]'
profview history --host alpha frame >out
grep -Eq '^1\.1 .* slower' out || fail "the builds are not compared: $(cat out)"
LC_ALL=C profview history --name game /Step/Solve >out
! LC_ALL=C grep -Pq '[^ -~]|.{81}' out || fail "not 80 columns of ASCII: $(cat out)"

# The same shifts as they happen and afterwards; hosts side by side make none.
profview changes --name game --format json >changes.json
expect_json changes.json '.programs[0] | .run == 4 and
    [.heaviest[].path] == ["/Step", "/Step/Solve", "/Draw"]'
jq '.programs[0].shifts' changes.json >afterwards.json
jq -s 'map(select(.event == "shift"))' announced.jsonl >announced.json
for file in afterwards.json announced.json; do
    expect_json "$file" 'all(.host == "alpha" and .path != "/Draw" and .path != "/Vsync") and
        (map(select(.path == "/Step/Solve")) | length == 2 and
        (.[0] | .time[:16] == "2023-11-14T22:15" and (.before_ms - 3 | fabs) < 0.2 and
            (.after_ms - 4.5 | fabs) < 0.3 and .build == "1.0" and .earlier_build == null) and
        (.[1] | .time == "2023-11-15T22:13:20.000Z" and .build == "1.1" and
            .earlier_build == "1.0"))'
done

# Scopes that a build brings in or takes out shift from nothing, and to nothing.
{
    play_game swap 7 build=a fillers=1 seconds=40
    play_game swap 8 build=b start=50 seconds=40
    play_game swap 9 build=c start=100 fillers=2 seconds=40
} | profview record --db swap.db --format json - | jq -s . >announced.json
profview changes --db swap.db --format json | jq '.programs[0].shifts' >afterwards.json
for file in afterwards.json announced.json; do
    expect_json "$file" 'map(select(.path[:8] == "/Filler/") | [.build, .path, .after_ms > 0]) ==
        [["b", "/Filler/0", false], ["c", "/Filler/0", true], ["c", "/Filler/1", true]]'
done

# expect_agreement DATABASE: records standard input, and `changes` finds just what that announced.
expect_agreement() {
    local order='sort_by(.time, .path)'
    profview record --db "$1" --format json - | jq -s "map(del(.event)) | $order" >announced.json
    profview changes --db "$1" --format json | jq ".programs[0].shifts | $order" |
        diff announced.json - || fail "record and changes disagree on $1"
    expect_json announced.json 'any(.path == "/Step/Solve")'
}

# At the end of the record, in work that comes now and then, and over runs of one sample each.
play_game game 13 seconds=60 solve=6 seconds=12 | expect_agreement recent.db
bursts=()
for burst in {1..120}; do
    bursts+=(solve=0.1 seconds=11 "solve=$((burst > 60 ? 60 : 20))" seconds=1)
done
play_game game 14 "${bursts[@]}" | expect_agreement bursts.db
for pid in {100..159}; do
    play_game tool "$pid" frames=0 "start=$((2 * pid))" "solve=$((pid < 130 ? 3 : 6))" seconds=1
done | expect_agreement short.db

# A program is followed from container to container, and the shift names them.
{
    play_game boxed 10 host=c1 seconds=40
    play_game boxed 11 host=c2 start=39 solve=6 seconds=40
} | expect_agreement boxed.db
profview changes --db boxed.db >out
expect_text out '2023-11-14 22:13:59  boxed on c2 (was c1)'
profview changes --db boxed.db --until '2023-11-14 22:13:25' >out
expect_text out 'too little is recorded'
expect_exit 2 'needs the name of a file' profview history --db ''

# A shift is announced while its run goes on, and also after a restart.
mkfifo feed
start profview record --db fed.db feed >announced
exec 3>feed
play_game game 15 build=a seconds=40 >&3
eventually sql_gives fed.db 'SELECT state FROM runs' exited || fail 'nothing was written'
play_game game 16 build=b start=50 solve=6 seconds=40 crash >&3
await announced 'build b (was a): /Step/Solve went from'
exec 3>&-
await announced 'build b, pid 16: gone: '

# Tables fit a terminal of 80 columns, and lose none of a long name.
build=9f8e7d6c5b4a39281706f5e4d3c2b1a098765432
long='/A scope whose name goes on for longer than any column is wide'
play_game game-server 12 host=ip-10-0-1-23 build=$build "scope=$long" seconds=30 solve=9 seconds=30 |
    profview record --db long.db - >/dev/null
for command in history 'history --run 1' changes 'diff 1 1'; do
    script -qec "stty cols 80; profview $command --db long.db" /dev/null </dev/null | tr -d '\r' >out
    expect_text out "$([[ $command == history ]] && echo "$build" || echo "${long#/}")"
    ! sed -n '/^ *\(RUN\|SCOPE\) /,/^$/p' out | grep -v '^2023' | grep -q '.\{81\}' ||
        fail "$command is too wide: $(cat out)"
done

# Among many scopes, only those that changed.
play_game wide 6 fillers=300 seconds=30 solve=9 seconds=30 | profview record --db wide.db - >out
expect_text out 'wide on testhost: /Step/Solve went from'
profview changes --db wide.db --format json >changes.json
expect_json changes.json \
    '[.programs[0].shifts[].path] | sort == ["(frame)", "/Step", "/Step/Solve"]'

# Every summary that comes back out is one that went in.
profview history --run 3 --export | jq -cS . >exported.jsonl
(($(wc -l <exported.jsonl) >= 16)) || fail 'too few summaries to step through'
jq -cS 'select(.pid == 3)' all.jsonl >sent.jsonl
! grep -qvxFf sent.jsonl exported.jsonl || fail 'an exported summary was never sent'

# The manual's questions run as written.
rm -r "$XDG_DATA_HOME"
for pid in 1 2 3 4; do
    play_game game "$pid" "start=$((10 * pid))" scope=/GC seconds=5 |
        tee before.jsonl after.jsonl | profview record -
done
sed -nE 's/^(\$ )?(profview (history|diff|changes))/\2/p' "$SOURCE_DIR"/docs/{history,diff}.md >manual.sh
bash -e manual.sh >out
expect_text out '/GC in game'
expect_text run-4.jsonl '"pid":4'
