#!/usr/bin/env bash
# A relay whose reader falls far behind skips ahead, rather than pass old summaries off as new.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

# A pipe that is full before the relay writes to it.
mkfifo pipe
exec 3<>pipe
yes '' | dd of=pipe bs=4096 oflag=nonblock iflag=fullblock 2>/dev/null || true

start profview relay >pipe 2>relay.log
await relay.log relaying
start profview relay >witness.out 2>witness.log
start "$minimal"
await witness.out '"format"' 26

start cat pipe >late.out
await relay.log 'the reader does not keep up'
await late.out '"format"' 3
grep -m 2 . late.out | jq -se '.[1].sequence > .[0].sequence + 1' >/dev/null || fail 'the relay skipped nothing'
