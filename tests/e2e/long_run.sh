#!/usr/bin/env bash
# A thousand threads pass 2^63 ns in 107 days and 2^64 in 213. Every command still gets them right.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=tests/e2e/history_lib.sh
source "$SOURCE_DIR/tests/e2e/history_lib.sh"

# pool PID CALL_MS: days 100, 200 and 300 of a pool whose threads do nothing but jobs. Two groups of
# 1,000 threads each, so that a path is a sum of contexts.
pool() {
    jq -nc --argjson pid "$1" --argjson call "$2" '(100, 200, 300) as $day |
        ($day * 864e11) as $up | (1000 * $up) as $ns | ($ns / $call / 1e6) as $calls |
        [$calls, $ns, $ns, $calls, $ns, "", $call * 1e6, $call * 1e6] as $run |
        {format: 1, name: "pool", host: "h", pid: $pid, build: "", run: "run\($pid)",
         sequence: $day, time_ms: (16e11 + $day * 864e5), uptime_ns: $up, window_ns: 5e8,
         last: ($day == 300), clock: "tsc", paths: [{name: "Job"}],
         threads: [{name: "a"}, {name: "b"}],
         contexts: [{path: 0, run: $run}, {path: 0, thread: 1, run: $run}]}'
}
pool 1 10 >fast.jsonl
pool 2 20 >slow.jsonl
near='def near(wanted): (. / wanted - 1 | fabs) < 1e-9;'
job='.processes[0].scopes[0] | (.total_ms | near(5184e10)) and (.self_ms | near(5184e10)) and
    (.avg_ms | near(10))'

profview report --format json fast.jsonl >report.json
expect_json report.json "$near $job"
profview report --format folded fast.jsonl >stacks
expect_text stacks 'Job 25920000000000000'

profview record --db history.db fast.jsonl slow.jsonl
expect_sql history.db "SELECT group_concat(round(total_ms / 1e10) || ' ' || round(avg_ms, 6))
    FROM samples JOIN runs ON id = run WHERE pid = 1" '1728.0 10.0,1728.0 10.0,1728.0 10.0'
run=$(sql history.db 'SELECT id FROM runs WHERE pid = 1')
profview history --db history.db --run "$run" --format json >report.json
expect_json report.json "$near $job"
profview history --db history.db --run "$run" --format json /Job >path.json
expect_json path.json "$near"' .programs[0].mean_ms | near(10)'

profview diff fast.jsonl slow.jsonl >difference
grep -qE '^/Job +10.0ms +20.0ms +\+100%' difference || fail "$(cat difference)"

start profview metrics --serve 0 fast.jsonl 2>metrics.err
await metrics.err serving
scraped() {
    curl -sS "$(grep -o 'http://.*' metrics.err)" >page
    grep -q '^libprof_scope_self_seconds_total{.*} 51840000000$' page
}
eventually scraped || fail "$(cat page)"

terminal new-session -d -s view -x 160 -y 24 'profview fast.jsonl'
expect_screen view '600kd    600kd   100%'
