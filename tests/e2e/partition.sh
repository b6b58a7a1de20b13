#!/usr/bin/env bash
# TCP links that a partition cuts without a word show as lost, and come back with the network.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
isolate

start "$minimal"
start profview relay --serve '*:7600' 2>serve.log
start profview relay tcp://127.0.0.1:7600 >viewer.out 2>viewer.log
start profview relay --listen '[::1]:7601' >collector.out 2>collector.log
start profview relay --to '[::1]:7601' 2>forward.log
PROF_NAME=brief start "$BUILD_DIR/examples/game/game" >/dev/null
brief=$pid
await viewer.out '"name":"minimal"'
await collector.out '"name":"brief"'

ip link set lo down
await viewer.log 'link lost'
await forward.log 'link lost'
finish "$brief"
ip link set lo up
flowing viewer.out
flowing collector.out

# The result of a program that ended meanwhile was kept for the collector.
await collector.out '"last":true'
