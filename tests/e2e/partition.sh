#!/usr/bin/env bash
# TCP links that a partition cuts without a word show as lost, and come back with the network.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
isolate

# end_program N: the last summary of that imaginary program reaches every local relay. A real one
# would not wait for a relay that a busy machine holds up.
end_program() {
    local sockets=("$PROF_DIR"/*.sock)
    fake_fleet "$1" 1 1 | tail -n 1 >"$1.json"
    start nanocat --pub "${sockets[@]/#/--connect=ipc://}" --interval 0.2 --file "$1.json"
}

start "$minimal"
start profview relay --serve '*:7600' 2>serve.log
start profview relay tcp://127.0.0.1:7600 >viewer.out 2>viewer.log
start profview relay --listen '[::1]:7601' >collector.out 2>collector.log
start profview relay >witness.out 2>witness.log
start profview relay --to '[::1]:7601' 2>forward.log
flowing viewer.out
flowing collector.out
flowing witness.out

# One program ends before the relay can know that the link is lost, and one after.
ip link set lo down
end_program 1
await viewer.log 'link lost'
await forward.log 'link lost'
end_program 2
await witness.out '"last":true' 2
ip link set lo up
flowing viewer.out
flowing collector.out

# Both results reach the collector.
await collector.out '"last":true' 2
