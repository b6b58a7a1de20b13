#!/usr/bin/env bash
# relay --serve with tcp://, and relay --to with --listen, over real sockets on loopback.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

fake_fleet 1000 1 100 >burst.jsonl
(($(wc -c <burst.jsonl) >= 10000000)) || fail 'the burst is too small'
fake_fleet 1 1 12000 | jq -c '.run = "large"' >large.jsonl

# talk PORT BYTES: a client that sends these, and leaves when the other side does or after a while.
talk() {
    # shellcheck disable=SC2016 # for the inner shell
    timeout 0.5 bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"; printf "$1" >&3; cat <&3' "$@" \
        >/dev/null 2>&1 || true
}

# nonsense PORT GREETING OUTPUT: the service behind the output outlives each kind of nonsense.
nonsense() {
    local bytes zeros='\0\0\0\0\0\0\0'
    for bytes in 'GET / HTTP/1.0\r\n\r\n' "$2$zeros\\5hello" "$2$zeros\\0" "$2\\xff$zeros"; do
        talk "$1" "$bytes"
        flowing "$3"
    done
}

echo 'A relay serves several viewers, on loopback only, whatever a client sends.'
start profview relay --serve :0 2>serve.log
server=$pid
port=$(port_in serve.log)
expect_text serve.log "serving on tcp://127.0.0.1:$port"
refused 'Address already in use' profview relay --serve "localhost:$port"
start "$minimal"
program=$pid
start profview relay "tcp://localhost:$port" >first.out 2>first.log
first=$pid
start profview relay "tcp://127.0.0.1:$port" "tcp://localhost:$port" >twice.out 2>twice.log
twice=$pid
flowing first.out
flowing twice.out
nonsense "$port" '\0SP\0\0\x21\0\0' first.out
expect_text serve.log 'a peer sent nonsense'
finish "$twice"
[[ -z $(sort twice.out | uniq -d) ]] || fail 'a summary that came by two ways was passed on twice'

echo 'A lost link shows, and comes back with the relay.'
kill -KILL "$server"
: >first.log
await first.log 'link lost'
start profview relay --serve "$port" 2>serve.log
server=$pid
flowing first.out
expect_text first.log connected
finish "$server"
kill "$program"
finish "$first"

echo 'A burst reaches a viewer whole, and so does a summary of megabytes.'
start profview relay "tcp://127.0.0.1:$port" >burst.out 2>burst.log
viewer=$pid
await burst.log 'no profview relay --serve answers there'
profview relay --serve "$port" large.jsonl burst.jsonl 2>serve.log
await burst.out '"format"' 1001
finish "$viewer"
cat large.jsonl burst.jsonl | cmp - burst.out

echo 'nanocat reads a relay as it reads a program: JSON only, one summary to a message.'
fake_fleet 20 1 1 >few.jsonl
mkfifo feed
start profview relay --serve 0 feed 2>feed.log
server=$pid
port=$(port_in feed.log)
start nanocat --sub --connect "tcp://127.0.0.1:$port" -A >nanocat.out
await nanocat.out '' # a heartbeat
exec 7>feed
cat few.jsonl >&7
await nanocat.out '"format"' 20
kill "$pid"
exec 7>&-
wait "$server"
grep . nanocat.out | cmp - few.jsonl

echo 'A collector hears relays and programs, whatever a client sends, and they find it again.'
start profview relay --listen 0 >collected.out 2>collector.log
collector=$pid
port=$(port_in collector.log)
for name in one two; do
    PROF_NAME=$name start "$minimal"
    start profview relay --to "tcp://localhost:$port" --name "$name" 2>"$name.log"
    await collected.out "\"name\":\"$name\""
done
PROF_NAME=direct PROF_CONNECT=tcp://127.0.0.1:$port start "$minimal"
await collected.out '"name":"direct"'
head -n 1 few.jsonl | jq '.name = "nanocat"' >one.json
start nanocat --pub --connect "tcp://127.0.0.1:$port" --interval 0.2 --file one.json
await collected.out '"name":"nanocat"'
kill "$pid"
nonsense "$port" '\0SP\0\0\x20\0\0' collected.out
expect_text collector.log 'skipped a message: not a summary'
finish "$collector"
await one.log 'link lost'
start profview relay --listen "tcp://:$port" >collected.out 2>collector.log
collector=$pid
await collected.out '"name":"one"'
await collected.out '"name":"two"'
await collected.out '"name":"direct"'

echo 'A recording reaches a collector whole, though the link stands still for a while.'
mkfifo held
start profview relay --to "$port" held 2>upload.log
upload=$pid
await upload.log 'sending to'
wire=$(pgrep -P "$collector")
kill -STOP "$wire"
start cp burst.jsonl held
sleep 3 # the outage itself: longer than a relay waits for a viewer
kill -CONT "$wire"
wait "$upload"
await collected.out '"name":"fake"' 1000

echo 'A recording that a lost link interrupted does not count as delivered.'
mkfifo slow
start profview relay --to "$port" slow 2>upload.log
exec 7>slow
cat large.jsonl >&7
await collected.out '"run":"large"'
finish "$collector"
await upload.log 'link lost'
exec 7>&-
! wait "$pid" || fail 'it claims success'
expect_text upload.log 'has not got everything'
