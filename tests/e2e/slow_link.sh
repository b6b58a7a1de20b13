#!/usr/bin/env bash
# Behind a slow link, profview says how late summaries are: from the first on, and through relays.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

# A program far from its end, whose summary takes 8 s over the link: longer than a link may be silent.
fake_fleet 1 2 1500 | sed -n 1p >large.json
rate=$(($(wc -c <large.json) / 8))

# late_by FILE: the first summary there has a relay's mark of some seconds.
late_by() {
    await "$1" '"format"'
    head -n 1 "$1" >first.json
    expect_json first.json '.late_ms >= 2000 and .late_ms < 60000'
}

start profview relay --serve 0 2>serve.log
port=$(port_in serve.log)
start slow_link "$port" "$rate" 2>viewer_link.log
start profview relay "tcp://127.0.0.1:$(port_in viewer_link.log)" >viewer.out 2>viewer.log

start profview relay --listen 0 --serve 0 2>collector.log
await collector.log 'relaying --listen'
start slow_link "$(grep -o 'listen tcp.*' collector.log | sed 's/.*://')" "$rate" 2>collector_link.log
start profview relay --to "$(port_in collector_link.log)" 2>forward.log
served=tcp://127.0.0.1:$(port_in collector.log)
start profview relay "$served" >behind.out 2>behind.log
terminal new-session -d -s behind -x 100 -y 24 "profview $served"

await viewer.log relaying
await forward.log relaying
await serve.log relaying
await behind.log relaying
expect_screen behind "$served"
# Again and again, as a relay drops what comes before it knows of its peer.
publish() {
    for ((sequence = 1; ; sequence++)); do
        for socket in "$PROF_DIR"/*.sock; do
            sed "s/\"sequence\":1,/\"sequence\":$sequence,/" large.json | short_publishers "$socket" 1
        done
        sleep 2
    done
}
start publish

echo 'The first summary over a link is known to be late, and the link is not taken for lost.'
late_by viewer.out
await viewer.log 's late'
! has viewer.log 'link lost' || fail "$(cat viewer.log)"

echo 'So it is for those who watch a collector over a fast link.'
late_by behind.out
expect_screen behind 's late'

echo 'The mark is no part of the summary.'
profview relay first.json | cmp - <(sed -E 's/,"late_ms":[0-9]+//' first.json)
