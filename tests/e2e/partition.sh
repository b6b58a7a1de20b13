#!/usr/bin/env bash
# TCP links that a partition cuts without a word show as lost, and come back with the network.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
isolate
game=$BUILD_DIR/examples/game/game

start "$minimal"
start profview relay --serve '*:7600' 2>serve.log
start profview relay tcp://127.0.0.1:7600 >viewer.out 2>viewer.log
start profview relay --listen '[::1]:7601' >collector.out 2>collector.log
start profview relay --to '[::1]:7601' 2>forward.log
PROF_NAME=early start "$game" >/dev/null
early=$pid
PROF_NAME=late start "$game" >/dev/null
late=$pid
await viewer.out '"name":"minimal"'
await collector.out '"name":"early"'
await collector.out '"name":"late"'

# One program ends before the relay can know that the link is lost, and one after.
ip link set lo down
finish "$early"
await viewer.log 'link lost'
await forward.log 'link lost'
finish "$late"
ip link set lo up
flowing viewer.out
flowing collector.out

# Both results reach the collector.
await collector.out '"last":true' 2
