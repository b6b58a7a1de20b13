#!/usr/bin/env bash
# A collector whose name comes to mean another address is dialled there as soon as that is known.

if [[ -z ${IN_NAMESPACES:-} ]]; then
    unshare -rnm true || exit 77
    IN_NAMESPACES=1 exec unshare -rnm "$0"
fi

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

ip link set lo up
echo '127.0.0.1 collector' >hosts
mount --bind hosts /etc/hosts
mkdir heard
for number in 1 2; do
    start ${EMULATOR:+"$EMULATOR"} "$programs/watcher" "tcp://127.0.0.$number:7600" heard \
        >"$number.jsonl"
done

mkfifo input
PROF_CONNECT=tcp://collector:7600 ${EMULATOR:+"$EMULATOR"} "$programs/host" works_until_told \
    <>input 2>stderr &
program=$!
await 1.jsonl '"Work"'
echo '127.0.0.2 collector' >hosts
await 2.jsonl '"Work"'
[[ ! -s stderr ]] || fail "it said: $(cat stderr)"
echo >input
wait "$program"
