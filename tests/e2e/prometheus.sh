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

# answers QUERY FILTER: the filter is true of the result, in which each value is a number.
answers() {
    get "http://$prometheus/api/v1/query" --data-urlencode "query=$1" >answer.json &&
        jq -e --slurpfile report report.json \
            "def near(\$x): (. - \$x | fabs) < 1e-6 * \$x;
            \$report[0].processes[0] as \$game | .data.result |
            map(.value = (.value[1] | tonumber)) | $2" answer.json >/dev/null 2>&1
}

expect_answer() {
    eventually answers "$@" || fail "$1 gives $(head -c 4000 answer.json)"
}

# The game comes through a pipe. Prometheus sees only its second half, in which Solve is slower,
# so the last minute's figures are the recent ones and not the whole run's.
mkfifo feed
exec 8<>feed
start profview metrics --serve 0 feed odd.jsonl 2>metrics.log 8>&-
exporter_pid=$pid
exporter=$(address_in metrics.log serving)
head -n 190 game.jsonl >&8
has_read_so_far() {
    get -o page "http://$exporter/metrics" && grep -q '^libprof_frame_work_seconds_count.* 4750$' page
}
eventually has_read_so_far || fail "the recording was not read: $(cat metrics.log)"

{
    echo 'global: {scrape_interval: 500ms}'
    sample yaml 1 | sed "s/127.0.0.1:7690/$exporter/"
} >prometheus.yml
start "$tools/prometheus" --config.file prometheus.yml --storage.tsdb.path tsdb \
    --web.listen-address 127.0.0.1:0 2>prometheus.log 8>&-
prometheus=$(address_in prometheus.log 'Listening on')

frames='libprof_frame_work_seconds_count{program="game"}'
expect_answer "$frames" '.[0].value == 4750'
tail -n 10 game.jsonl >&8
exec 8>&-
expect_answer "$frames" '.[0].value == 5000'

# shellcheck disable=SC2016 # jq's variables
half_cut='map(select(.metric.program == "game")) as $rows |
    [$game.scopes[] | select(.half_cut_fps)] | length == 5 and length == ($rows | length) and
    all(. as $scope | $rows[] | select(.metric.path == $scope.path).value'
expect_answer "$(sample promql 1)" "$half_cut | near(\$scope.recent.half_cut_fps))"
expect_answer "$(sample promql 2)" "$half_cut | near(\$scope.half_cut_fps))"
game='map(select(.metric.program == "game"))[0].value'
expect_answer "$(sample promql 3) > 0" "$game | near(50)"
expect_answer "$(sample promql 4) > 0" "$game | . > 0.0125 and . < 0.0168"
expect_answer "$(sample promql 5)" '. == []'
expect_answer 'libprof_process_state{state="exited"} == 1' 'length == 2'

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

! profview metrics --serve "$exporter" game.jsonl 2>err || fail "two exporters share a port"
expect_text err 'Address already in use'
! profview metrics --serve 0 missing.jsonl 2>err || fail "a missing file is no error"
expect_text err missing.jsonl

kill -TERM "$exporter_pid"
wait "$exporter_pid" || fail "the exporter ends with status $?: $(cat metrics.log)"
