#!/usr/bin/env bash
# relay --serve with tcp://, and relay --to with --listen, over real sockets on loopback.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"

fake_fleet 1000 1 100 >burst.jsonl
(($(wc -c <burst.jsonl) >= 10000000)) || fail 'the burst is too small'
fake_fleet 1 1 12000 | jq -c '.run = "large"' >large.jsonl

# talk PORT BYTES: a client that is greeted, sends these, and leaves when the other side does or
# after a while.
talk() (
    exec 3<>"/dev/tcp/127.0.0.1/$1" && (($(head -c 8 <&3 | wc -c) == 8)) || exit
    printf %b "$2" >&3
    timeout 1 cat <&3 >/dev/null || true
)

port_is_closed() {
    ! (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# nonsense PORT GREETING OUTPUT: the service behind the output outlives each kind of nonsense.
nonsense() {
    local bytes zeros='\0\0\0\0\0\0\0'
    for bytes in 'GET / HTTP/1.0\r\n\r\n' "$2$zeros\\x05hello" "$2$zeros\\0" "$2\\xff$zeros"; do
        eventually talk "$1" "$bytes" || fail "nothing answers on port $1"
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
await serve.log 'a peer sent nonsense'
finish "$first"
finish "$twice"
[[ -z $(sort twice.out | uniq -d) ]] || fail 'a summary that came by two ways was passed on twice'

echo 'A lost link shows, and comes back with the relay.'
start profview relay "tcp://localhost:$port" >later.out 2>later.log
later=$pid
flowing later.out
kill -KILL "$server"
await later.log 'link lost'
eventually port_is_closed "$port" || fail 'the socket has outlived its relay'
start profview relay --serve "$port" 2>serve.log
server=$pid
await later.log connected
flowing later.out
finish "$server"
kill "$program"
finish "$later"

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
await collector.log 'skipped a message: not a summary'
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
