#!/usr/bin/env bash
# record, history, changes and diff for servers: traffic, the mix of requests, children, slow requests.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

# The same program passes the gate under any other traffic, either way round, and is never faster.
play_server 1 seconds=20 >plain.jsonl
for traffic in depth=16 rate=16000 rate=200 sorts=0.1 sorts=0 'depth=8 rate=1000 sorts=0.2'; do
    read -ra words <<<"$traffic"
    play_server 2 "${words[@]}" seconds=20 >other.jsonl
    for sides in 'plain.jsonl other.jsonl' 'other.jsonl plain.jsonl'; do
        read -ra files <<<"$sides"
        expect_exit 0 '' profview diff --fail-above 5 --format json "${files[@]}"
        expect_json out '.programs[0].scopes | all(.idle or (.verdict | IN("slower", "faster") | not))'
    done
done
expect_json out "$(scope '(frame)') | .per == \"request\" and .verdict == \"load\""
expect_json out "$(scope /cmd/SORT) | .verdict == \"noise\" and (.after_ms - 0.38 | fabs) < 0.04"
expect_json out '.programs[0].after | .requests == 80000 and .requests_per_second == 4000'

# expect_failure PATH SETTING...: slower code fails, whatever else changed.
expect_failure() {
    expect_exit 1 "$1 is more than 10% slower" \
        profview diff --fail-above 10 plain.jsonl <(play_server 2 "${@:2}" seconds=20)
}
expect_failure /cmd/GET get=0.006 depth=16 sorts=0.1
expect_failure '(request)' get=0.012 find=0.003 sorts=0.002
expect_text out 'net: '
expect_failure /db/find find=0.003 rate=8000
expect_failure /write write=0.03
expect_text out 'slower calls'
expect_exit 1 'also waited for a core' \
    profview diff --fail-above 10 plain.jsonl <(play_server 2 get=0.02 preempted=1 seconds=20)

# Workers that run side by side are one server: their rates add up, and a slow one is no noise.
# workers PID GET-OF-THE-LAST
workers() {
    for i in 0 1 2; do play_server $(($1 + i)) rate=1000 seconds=10; done
    play_server $(($1 + 3)) rate=1000 get="$2" seconds=10
}
expect_exit 0 '' profview diff --fail-above 10 --format json <(workers 10 0.004) <(workers 20 0.004)
expect_json out '.programs[0].after.requests_per_second == 4000'
expect_exit 1 '/cmd/GET is more than 10% slower' \
    profview diff --fail-above 10 <(workers 10 0.004) <(workers 20 0.2)

# Nor does history take a new split between a light and a heavy shard for slower code.
# shards PID BUILD HEAVY-RATE HEAVY-GET
shards() {
    play_server "$1" start="$1" build="$2" sorts=0 rate=$((4000 - $3)) seconds=20
    play_server $(($1 + 1)) start="$1" build="$2" sorts=0 rate="$3" get="$4" seconds=20
}
{ shards 100 a 40 0.05 && shards 200 b 3800 0.05 && shards 300 c 3800 0.15; } >shards.jsonl
expect_exit 0 '' profview record --db shards.db shards.jsonl
expect_exit 0 '' profview history --db shards.db --format json /cmd/GET
expect_json out '[.programs[0].builds[].verdict] == [null, "load", "slower"]'

# Many children that each serve one request are one server too.
# children PID GET
children() {
    play_server "$1" rate=2 get="$2" parent=1 seconds=0.5 |
        jq -c --argjson first "$1" 'del(.contexts[] | select(.run[0] > 1)) | range(30) as $i |
            .pid = $first + $i | .run += "\($i)" | .time_ms += 1000 * $i'
}
expect_exit 0 '' profview diff --fail-above 10 <(children 100 1) <(children 200 1)
expect_text out '30 children of server: 30 requests, 1.02 req/s'
expect_exit 1 '/cmd/GET is more than 10% slower' \
    profview diff --fail-above 10 <(children 100 1) <(children 200 3)

# A wait for a lock grows with the rate, and so does all around it. That hides no slower code.
play_server 1 lock=0.001 rate=1000 seconds=20 >quiet.jsonl
play_server 2 start=99 build=b lock=0.03 rate=2000 seconds=20 >busy.jsonl
for sides in 'quiet.jsonl busy.jsonl' 'busy.jsonl quiet.jsonl'; do
    read -ra files <<<"$sides"
    expect_exit 0 '' profview diff --fail-above 5 --format json "${files[@]}"
    for path in /db/Lock /db /cmd/GET '(request)'; do
        expect_json out "$(scope "$path") | .verdict == \"load\""
    done
done
expect_exit 1 '/db/Lock is more than 10% slower' \
    profview diff --fail-above 10 quiet.jsonl <(play_server 2 lock=0.03 rate=1000 seconds=20)
jq -c '.uptime_ns += 20e9 | .time_ms += 20000' quiet.jsonl >late_load.jsonl
expect_exit 1 '/db/Lock is more than 10% slower' \
    profview diff --fail-above 10 late_load.jsonl <(play_server 2 lock=0.03 rate=1000 seconds=20)
expect_exit 1 '/db/find is more than 10% slower' profview diff --fail-above 10 quiet.jsonl \
    <(play_server 2 lock=0.03 rate=2000 find=0.004 seconds=20)
profview record --db lock.db quiet.jsonl busy.jsonl
for path in /db/Lock /cmd/GET; do
    profview history --db lock.db --format json "$path" >path.json
    expect_json path.json '.programs[0].builds[1].verdict == "load"'
done
play_server 3 lock=0.001 rate=1000 seconds=60 lock=0.03 rate=2000 seconds=60 \
    lock=0.001 rate=1000 seconds=60 lock=0.03 rate=2000 write=0.06 seconds=60 |
    profview record --db rush.db - >/dev/null
profview changes --db rush.db --format json >changes.json
expect_json changes.json '[.programs[0].shifts[].path] | any(. == "/write") and
    all(IN("/db/Lock", "/cmd/GET", "(request)") | not)'

# Traffic is no shift, for record or for changes. Slower code is one, in its own kind's terms.
play_server 3 build=a seconds=60 depth=16 seconds=60 depth=1 seconds=60 sorts=0.1 seconds=60 \
    rate=400 seconds=60 | profview record --format json - >announced.json
[[ ! -s announced.json ]] || fail "traffic was announced: $(cat announced.json)"
play_server 8 depth=16 seconds=60 depth=1 get=0.006 seconds=60 |
    profview record --db cold.db --format json - >announced.json
[[ ! -s announced.json ]] || fail "colder caches were announced: $(cat announced.json)"
play_server 4 build=b start=400 rate=8000 depth=4 get=0.008 seconds=60 | profview record - >out
profview changes --format json >changes.json
expect_json changes.json '.programs[0].shifts | all(.earlier_build == "a") and any(.path == "/cmd/GET"
    and .per == "request" and (.before_ms - 0.006 | fabs) < 0.001 and (.after_ms - 0.01 | fabs) < 0.001)
    and all(.path != "/cmd/SORT" and .path != "/write" and .path != "/cron")'
profview changes >out
expect_text out '(8000 req/s)'
profview history --format json >runs.json
expect_json runs.json '.runs[1] | .kind == "request" and .per_second == 8000 and .fps == null and
    .frame_max_ms > 0.3'
play_server 3 build=a seconds=20 | profview record --db builds.db -
play_server 4 build=b start=99 depth=4 sorts=0.1 get=0.008 seconds=20 | profview record --db builds.db -
for path_and_verdict in GET:slower SORT:noise /write:load /db/find:load; do
    profview history --db builds.db --format json "${path_and_verdict%:*}" >path.json
    expect_json path.json ".programs[0] | .per == \"request\" and
        .builds[1].verdict == \"${path_and_verdict#*:}\""
done
profview history request >out
expect_text out 'requests in the whole runs'

# A child is no run, and no crash; one that goes on to serve is a run.
play_server 5 seconds=2 >family.jsonl
play_server 6 parent=5 start=1 save=3 >>family.jsonl
profview report --pid 6 family.jsonl >out
expect_text out 'Open scopes'
! grep crash out || fail "a child's _exit reads as a crash"
play_server 7 parent=5 save=1 seconds=2 >worker.jsonl
head -2 worker.jsonl | profview record --db family.db family.jsonl -
profview history --db family.db --name server --format json >runs.json
expect_json runs.json '[.runs[].pid] == [5] and ([.children[].pid] | sort) == [6, 7] and
    all(.children[]; .state == "exited" and .name == "server (child)")'
profview record --db family.db worker.jsonl
expect_sql family.db 'SELECT pid, program FROM runs ORDER BY pid' \
    $'5|server\n6|server (child)\n7|server'
profview history --db family.db >out
expect_text out "and 1 child, which --name '* (child)' lists"
profview history --db family.db --name '* (child)' >out
expect_text out 'server (child)'
profview history --db family.db --name server /rdb/save >out
expect_text out '/rdb/save in server (child): 3.00 s a call'
profview history --db family.db --run "$(sql family.db 'SELECT id FROM runs WHERE pid = 6')" >out
profview report --pid 6 family.jsonl | diff - out
profview changes --db family.db --format json >changes.json
expect_json changes.json '[.programs[].name] == ["server"]'
expect_exit 0 '' profview diff --fail-above 10 --format json family.jsonl \
    <(play_server 5 seconds=2 && play_server 8 parent=5 save=9)
expect_json out '[.programs[].after.runs] == [1] and
    (.children[0].scopes[] | select(.path == "/rdb/save") | .verdict == "slower" and (.fails | not))'

# All of a slow request comes back, though the summaries that were kept lack its detail.
play_server 9 slow=1 seconds=0.5 >first.jsonl
play_server 9 slow=1 preempted=3 seconds=100 unheard=4000 seconds=30 >slow.jsonl
head -n -50 slow.jsonl | profview record --db slow.db - >out
expect_text out 'slow request: /cmd/SORT took 100 ms (usually 1.00 ms): /flush on disk-*, blocked'
profview record --db slow.db slow.jsonl >/dev/null
profview history --db slow.db --export | tail -1 >exported.json
# shellcheck disable=SC2016 # jq's variable
expect_json exported.json '.slow_frames[0] ==
    $first[0].slow_frames[0]' --slurpfile first first.jsonl
expect_json exported.json '.slow_frames | length > 100 and all(.detail.notes == ["SORT '\''big'\'' list"])'
expect_sql slow.db 'SELECT path, min, max FROM gauge_ranges' '/clients|2.0|50.0'

# They come back in the order of their ends, which need not be that of their ids.
jq -c '.slow_frames[].id |= 100000 - .' slow.jsonl | profview record --db turned.db - >/dev/null
profview history --db turned.db --export | tail -1 >exported.json
expect_json exported.json '[.slow_frames[].uptime_ns] | length > 100 and . == sort'

# The machine's frames, though longer, do not take the places of the program's own.
expect_sql slow.db 'SELECT count(*), sum(disturbed) FROM slow_frames
    JOIN slow_frame_facts ON slow_frame = id WHERE uptime_ms < 300000' '100|0'
expect_sql slow.db 'SELECT count(DISTINCT slow_frame) <= 20 + 32 FROM slow_frame_calls' 1
cp slow.db once.db
profview record --db slow.db slow.jsonl
cmp once.db slow.db || fail 'importing again changed the file'
sql slow.db 'DELETE FROM runs'
expect_sql slow.db 'PRAGMA foreign_key_check' ''

# When another loop takes the lead, its earlier samples go with it, in whatever order they came.
play_game game 10 splash=10 seconds=30 splash=0 seconds=30 >splash.jsonl
head -50 splash.jsonl | profview record --db splash.db -
sed -n '51,55p;81,$p' splash.jsonl | profview record --db splash.db -
sed -n 56,80p splash.jsonl | profview record --db splash.db -
expect_sql splash.db "SELECT path, sum(count), min(count), max(count) FROM samples
    WHERE path LIKE '(frame)%' GROUP BY path" $'(frame)|3600|60|60\n(frame) splash|10|0|10'
profview changes --db splash.db --format json >changes.json
expect_json changes.json '.programs[0].shifts == []'

# A loop that marked first, but ends its first frame late, is then listed before the other.
play_game game 11 seconds=10 | jq -c 'if .sequence > 10 then
    .threads = [.threads[0] | (.name = "loader" | .frames = {count: 1, length_ns: 5e9, work_ns: 5e9} |
        del(.recent_frames)), .] | .threads[0].silent_ns = .uptime_ns - 5e9 | .contexts[].thread = 1
    else . end | .threads[-1].frames.length_ns -= 1e8' >late.jsonl
for parts in '1,10 11,20' '11,20 1,10'; do
    rm -f late.db
    for lines in $parts; do
        sed -n "${lines}p" late.jsonl | profview record --db late.db -
    done
    expect_sql late.db "SELECT thread, sum(count), max(count) FROM samples JOIN loops USING (run, path)
        GROUP BY thread" $'loader|1|1\nmain|600|60'
done

# Two loops that begin in another order are still compared with themselves.
# with_logic RUN LOGIC-LEADS
with_logic() {
    play_game game "$1" seconds=20 | jq -c --argjson leads "$2" '
        (.threads[0].frames | .count = (.count / 6 | floor)) as $frames
        | ($frames.count * 2e7) as $work
        | {name: "logic", marks_frames: true,
            frames: {count: $frames.count, length_ns: $frames.length_ns, work_ns: $work}} as $logic
        | .contexts[].thread = (if $leads then 1 else 0 end)
        | .contexts += [{path: (.paths | length), thread: (if $leads then 0 else 1 end),
            run: [$frames.count, $work, $work, $frames.count, $work]}]
        | .paths += [{name: "Logic"}] | .slow_frames = [] | .stacks = []
        | .threads = if $leads then [$logic] + .threads else .threads + [$logic] end'
}
with_logic 12 false | profview record --db order.db -
with_logic 13 true | profview record --db order.db -
expect_sql order.db 'SELECT run, path, thread FROM loops ORDER BY 1, 2' \
    $'1|(frame)|main\n1|(frame) logic|logic\n2|(frame)|main\n2|(frame) logic|logic'
for path in '(frame)' '(length)' /Logic; do
    profview history --db order.db --by run "$path" >out
    expect_text out noise
done

# A row's half-cut is not to be read against another loop's rate.
profview changes --db order.db --format json >changes.json
expect_json changes.json '.programs[0].heaviest | .[0].path == "/Logic" and .[0].other_loop == null and
    (.[1:] | length > 0 and all(.other_loop == "main"))'
profview changes --db order.db >out
grep -q '^/Step .* main$' out || fail "the other loop is not named: $(cat out)"

# A game's requests are left out of that list, and so take none of its ten places.
with_logic 14 false | jq -c '.threads[0].paced = true | (.paths | length) as $first
    | .contexts[-1].thread = 2 | .paths += [range(10) | {name: "Query \(.)"}]
    | .threads |= [.[0], {name: "requests", marks_frames: true, requests: true,
        frames: {count: 10, length_ns: 1e6, work_ns: 1e6}}, .[1], {name: "admin"}]
    | .contexts += [range(10) | {path: ($first + .), thread: 3, request: true, run: [1, 1e5, 1e5]}]' |
    profview record --db admin.db -
profview changes --db admin.db --format json >changes.json
expect_json changes.json '[.programs[0].heaviest[].path] == ["/Step", "/Step/Solve", "/Draw", "/Logic"]'
