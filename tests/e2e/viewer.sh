#!/usr/bin/env bash
# The live viewer in tmux, watching real programs through real sockets.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

ticking=$BUILD_DIR/tests/e2e/ticking_program

# The SIGCONT of a hang-up can make LeakSanitizer's check at exit wait for ever.
unchecked='env ASAN_OPTIONS=detect_leaks=0'

# view SESSION COMMAND: a shell runs the command, notes its pid, and stays to show its status.
view() {
    terminal new-session -d -s "$1" -x 100 -y 30 \
        bash -c "bash -c 'echo \$\$ >$1.pid; $2'; echo \"status \$?\"; read -r"
}

press() {
    terminal send-keys -t "$@"
}

screen_lacks() {
    ! screen_shows "$@"
}

has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# frames_counted SESSION: the whole-run count of /Step, from its details.
frames_counted() {
    terminal capture-pane -p -t "$1" | awk '$1 == "whole" && $4 ~ /%/ { print $5; exit }'
}

counts_over() {
    (($(frames_counted "$1") + 0 > $2))
}

echo 'Nothing runs yet'
view first 'exec profview'
expect_screen first 'No profiled program is running yet'
expect_screen first "$PROF_DIR"

echo 'Two programs start, and a second viewer after them'
PROF_NAME=alpha start "$ticking"
alpha=$pid
expect_screen first "alpha $alpha"
expect_screen first '/Players'
PROF_NAME=beta start "$ticking"
beta=$pid
expect_screen first '[1/2]'
press first Tab
expect_screen first "beta $beta"
expect_screen first 's ago: '
view second "exec $unchecked profview"
expect_screen second '/2]'
press second 4
expect_screen second '/Step/Save'
expect_screen second 'map=desert'
press second / 한
expect_screen second 'Find: 한'
press second Enter p
expect_screen second '2 running'

echo 'One is killed, and restarts'
expect_screen first 'Save'
kill -KILL "$beta"
expect_screen first 'gone'
expect_screen first 'Save'
expect_screen second '1 gone, 1 running'
PROF_NAME=beta start "$ticking" 150
expect_screen first "beta $pid"
expect_screen first 'exited'
press first / s t e p Enter Enter
eventually counts_over first 149 || fail 'no count of /Step'
[[ $(frames_counted first) == 150 ]] || fail "/Step counts $(frames_counted first) calls, not 150"

echo 'A frozen viewer holds nobody up, and its totals are right afterwards'
press first Tab
expect_screen first "alpha $alpha"
kill -STOP "$(<first.pid)"
PROF_NAME=gamma timeout 60 "$ticking" 300 || fail 'a program hung on the frozen viewer'
expect_screen second '2 exited'
hears_alpha() {
    profview report --format json --pid "$alpha" >alpha.json && satisfies alpha.json '.processes != []'
}
eventually hears_alpha || fail 'no report of alpha'
kill -CONT "$(<first.pid)"
eventually counts_over first "$(jq '.processes[0].frames' alpha.json)" || fail 'totals fell behind'
expect_screen first 'running'

echo 'Resizing, quitting and hanging up'
terminal resize-window -t first -x 1 -y 1
terminal resize-window -t first -x 70 -y 20
expect_screen first 'q quit'
expect_screen first 'details'
press first q
expect_screen first 'status 0'
terminal kill-session -t second
eventually has_ended "$(<second.pid)" || fail 'the viewer outlived its terminal'
view unsignalled "exec $unchecked setsid --wait profview"
expect_screen unsignalled "alpha $alpha"
terminal kill-session -t unsignalled
eventually no_sockets || fail 'a viewer is still there, or left its socket'

echo 'Ctrl-Z and fg, under a script'
terminal new-session -d -s shell -x 100 -y 30 env PS1='ready ' HISTFILE= bash --norc
press shell "bash -c 'echo \$\$ >script.pid; profview; true'" Enter
expect_screen shell "alpha $alpha"
press shell C-z
viewer_has_stopped() { [[ $(ps -o stat= --ppid "$(<script.pid)") == T* ]]; }
eventually viewer_has_stopped || fail 'Ctrl-Z did not stop the viewer'
press shell fg Enter
expect_screen shell 'q quit'
press shell p
expect_screen shell 'heaviest'
press shell C-c
eventually screen_lacks shell 'q quit' || fail 'Ctrl-C did not end the viewer'

echo 'Recordings, pipes and mistakes'
PROF_NAME=delta PROF_OUTPUT=delta.jsonl "$ticking" 150
view piped '{ echo nonsense; cat delta.jsonl; } | profview - missing.jsonl'
expect_screen piped 'exited, recorded'
expect_screen piped 'Source failed: missing.jsonl'
press piped '{' '{' '{' '{' '{' '{' '{' '{' '{' '{'
expect_screen piped 'summary 1 of'
press piped L
expect_screen piped 'line 1'
press piped q
expect_screen piped 'status 0'

view missing 'profview missing.jsonl'
expect_screen missing 'profview: missing.jsonl: No such file'
expect_screen missing 'status 2'
view dumb 'TERM=dumb profview delta.jsonl'
expect_screen dumb "cannot draw on a terminal of type 'dumb'"
expect_screen dumb 'status 2'
# curses keeps a block when it does not know the terminal.
view unknown "$unchecked TERM=nonesuch profview delta.jsonl"
expect_screen unknown 'status 2'
profview delta.jsonl >piped.txt
profview report delta.jsonl | cmp - piped.txt
expect_text piped.txt 'Save'

echo 'A link that is lost'
profview relay --serve tcp://127.0.0.1:0 2>relay.log &
relay=$!
eventually grep -q tcp:// relay.log || fail 'no relay'
view remote "exec profview $(grep -om1 'tcp://[^ ]*:[0-9]*' relay.log)"
expect_screen remote "alpha $alpha"
kill -TERM "$relay"
expect_screen remote 'Link lost: tcp://127.0.0.1'
expect_screen remote 'silent'
press remote F10
expect_screen remote 'status 0'
