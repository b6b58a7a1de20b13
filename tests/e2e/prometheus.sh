#!/usr/bin/env bash
# A real Prometheus scrapes profview metrics, and answers the queries of docs/prometheus.md with
# the figures that profview itself gives.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

tools=$("$SOURCE_DIR/tests/e2e/unpack.sh" prometheus)/usr/bin
promtool=$tools/promtool
# Since Debian 13 it is a package of its own.
[[ -x $promtool ]] || promtool=$("$SOURCE_DIR/tests/e2e/unpack.sh" promtool)/usr/bin/promtool
manual=$SOURCE_DIR/docs/prometheus.md
sample_recording >game.jsonl
sample_recording odd >odd.jsonl
play_server 9 seconds=20 >server.jsonl
profview report --format json game.jsonl >report.json

get() {
    curl --silent --noproxy '*' --max-time 40 "$@"
}

# address_in LOG WORDS: the address that follows these words, once the server has logged it.
address_in() {
    eventually grep -qE "$2.*127\.0\.0\.1:[1-9]" "$1" || fail "no address in: $(cat "$1")"
    grep -m 1 -E "$2.*127\.0\.0\.1:[1-9]" "$1" | grep -oE '127\.0\.0\.1:[0-9]+'
}

# sample LANGUAGE N: the manual's Nth block of code in this language.
sample() {
    awk -v fence="\`\`\`$1" -v wanted="$2" '
        /^```/ { inside = $0 == fence && ++seen == wanted; next }
        inside' "$manual"
}

# answers QUERY FILTER: the filter is true of the result at $when, or now if that is empty. Each
# value in it is a number.
answers() {
    get "http://$prometheus/api/v1/query" --data-urlencode "query=$1" \
        --data-urlencode "time=$when" >answer.json &&
        satisfies answer.json "def near(\$x): (. - \$x | fabs) < 1e-6 * \$x;
            \$report[0].processes[0] as \$game | .data.result |
            map(.value = (.value[1] | tonumber)) | $2" --slurpfile report report.json 2>/dev/null
}

expect_answer() {
    eventually answers "$@" || fail "$1 gives $(head -c 4000 answer.json)"
}

# start_prometheus CONFIG: sets $prometheus.
start_prometheus() {
    start "$tools/prometheus" --config.file "$1" --storage.tsdb.path "$1.tsdb" \
        --web.listen-address 127.0.0.1:0 2>"$1.log" 8>&- 9>&-
    prometheus=$(address_in "$1.log" 'Listening on')
}

# has_read_line GAME SERVER
has_read_line() {
    get -o page "http://$exporter/metrics" &&
        grep -q "^libprof_frame_work_seconds_count.* $((25 * $1))\$" page &&
        grep -q "^libprof_request_duration_seconds_count.* $((2000 * $2))\$" page
}

# The game and the server come through pipes.
mkfifo feed server-feed
exec 8<>feed 9<>server-feed
start profview metrics --serve 0 feed server-feed odd.jsonl 2>metrics.log 8>&- 9>&-
exporter_pid=$pid
exporter=$(address_in metrics.log serving)

# The manual's configuration, as it stands, says how often Prometheus would scrape.
sample yaml 1 | sed "s/127.0.0.1:7690/$exporter/" >manual.yml
start_prometheus manual.yml
eventually get --fail -o config.json "http://$prometheus/api/v1/status/config" ||
    fail "Prometheus does not start: $(cat manual.yml.log)"
interval=$(jq -r .data.yaml config.json | sed -n 's/^  scrape_interval: //p' | tail -n 1)
[[ $interval == *m ]] && interval_s=$((60 * ${interval%m})) || interval_s=${interval%s}
kill -TERM "$pid"

# Seven scrapes at that interval are backfilled, some hours ago. They hold only the game's second
# half, in which Solve is slower, so the rates give the recent figures and not the whole run's.
scraped_at=$(($(date +%s) - 5 * 3600))
fed=0
for line in {110..200..15}; do
    sed -n "$((fed + 1)),${line}p" game.jsonl >&8
    fed=$line
    served=$(((line - 95) / 15))
    sed -n "${served}p" server.jsonl >&9
    eventually has_read_line "$line" "$served" || fail "the recording was not read: $(cat metrics.log)"
    ((scraped_at += interval_s))
    sed -n "/^libprof_.*program=\"\(game\|server\)\"/s/\$/ $scraped_at/p" page
done >scrapes
tail -1 server.jsonl >&9
exec 8>&- 9>&-
echo '# EOF' >>scrapes
"$promtool" tsdb create-blocks-from openmetrics scrapes quick.yml.tsdb >backfill.log

# This one also scrapes for real, and quickly.
cat - manual.yml <<<'global: {scrape_interval: 500ms}' >quick.yml
start_prometheus quick.yml

# shellcheck disable=SC2016 # jq's variables
half_cut='map(select(.metric.program == "game")) as $rows |
    [$game.scopes[] | select(.half_cut_fps)] | length == 5 and length == ($rows | length) and
    all(. as $scope | $rows[] | select(.metric.path == $scope.path).value'
game='map(select(.metric.program == "game"))[0].value'
for when in "$scraped_at" $((scraped_at + interval_s - 1)); do
    expect_answer "$(sample promql 1)" "$half_cut | near(\$scope.recent.half_cut_fps))"
    expect_answer "$(sample promql 2)" "$half_cut | near(\$scope.half_cut_fps))"
    expect_answer "$(sample promql 3)" "$game | near(50)"
    expect_answer "$(sample promql 4)" "$game | . > 0.0125 and . < 0.0168"
    # In each scrape interval the server has 2000 requests, of which 1% take some 0.38 ms.
    expect_answer "$(sample promql 6)" "length == 1 and (.[0].value | near(2000 / $interval_s))"
    expect_answer "$(sample promql 7)" 'length == 1 and (.[0].value | . > 0.00026 and . < 0.00053)'
    expect_answer "$(sample promql 8)" '.[] | select(.metric.path == "/db/find").value |
        near(2780 * 0.000002 / 2000)'
    expect_answer "$(sample promql 3 | sed 's# / .*##')" "$game | near(375 / $interval_s)"
    expect_answer "$(sample promql 9)" '[.[].metric.program] == ["server"] and .[0].value < 0.0003'
done

when=
expect_answer 'libprof_frame_work_seconds_count{program="game"}' '.[0].value == 5000'
expect_answer "$(sample promql 2)" "$half_cut | near(\$scope.half_cut_fps))"
expect_answer "$(sample promql 5)" '. == []'
expect_answer 'libprof_process_state{state="exited"} == 1' 'length == 3'

# Awkward names arrive as they were, and only the one that reads like another is left out.
expect_answer 'libprof_scope_calls_total{pid="7"}' '.[0].metric.host == "@host,\"a\"\\r\n" and
    ["/say \"hi\", then", "/two\nlines", "/back\\slash", "/한글 🎮"] - map(.metric.path) == []'
expect_answer profview_series_omitted '.[0].value == 32'
expect_text metrics.log '32 series are left out'

get -o page "http://$exporter/metrics"
"$promtool" check metrics <page || fail "promtool rejects the page"
while read -r _ _ name _; do
    expect_text "$manual" "\`$name\`"
done < <(grep '^# TYPE' page)

[[ $(get -o /dev/null -w '%{http_code}' "http://$exporter/") == 404 ]] || fail "/ is not refused"
[[ $(get -o /dev/null -w '%{http_code}' -d x "http://$exporter/metrics") == 405 ]] ||
    fail "POST is not refused"

# expect_host STATUS HOST
expect_host() {
    [[ $(get -o page -w '%{http_code}' -H "Host: $2" "http://$exporter/metrics") == "$1" ]] ||
        fail "the host $2 does not get $1"
}
for host in localhost LocalHost:9 127.0.0.2:7690 '[::1]:7690'; do
    expect_host 200 "$host"
done
for host in other.example localhost.other.example 127.0.0.1.other.example:7690 192.0.2.1 '[' :; do
    expect_host 403 "$host"
    ! grep -q libprof_ page || fail "the host $host gets figures"
done

refused 'Address already in use' profview metrics --serve "$exporter" game.jsonl
expect_exit 2 missing.jsonl profview metrics --serve 0 missing.jsonl
expect_exit 2 'nothing to serve' profview metrics --serve 0 --name other game.jsonl

kill -TERM "$exporter_pid"
wait "$exporter_pid" || fail "the exporter ends with status $?: $(cat metrics.log)"
