#!/usr/bin/env bash
# examples/demo.sh, from a fresh clone: it shows both programs, and leaves nothing running.

# shellcheck source=tests/install/lib.sh
source "$SOURCE_DIR/tests/install/lib.sh"

clone_source
demo=$scratch/source/examples/demo.sh

# The ids of the processes that run a program of this clone.
demo_processes() {
    find /proc/[0-9]*/exe -maxdepth 0 -lname "$scratch/source/*" 2>/dev/null | cut -d / -f 3
}

nothing_runs() {
    [[ -z $(demo_processes) ]]
}

all_run() {
    local names
    names=$(demo_processes | xargs -r ps -o comm= -p | LC_ALL=C sort | xargs)
    [[ $names == 'game profview profview-wire server' ]]
}

# Starts the demo from an interactive shell, and sets $pid.
start_in_terminal() {
    terminal new-session -d -s "$1" -x 100 -y 30 bash --norc
    terminal send-keys -t "$1" "'$demo'; echo status \$?" Enter
    PATIENCE=300 expect_screen "$1" fps
    eventually all_run || fail "not all of game, server and viewer run"
    pid=$(pgrep --parent "$(terminal display-message -p -t "$1" '#{pane_pid}')")
}

"$demo" >report </dev/null
for text in game server Vsync Pathfind 'Send Snapshots'; do
    expect_text report "$text"
done
nothing_runs || fail "the report left $(demo_processes) running"

for ending in quit interrupt terminate hang-up; do
    start_in_terminal "$ending"
    case $ending in
    quit)
        terminal send-keys -t quit q
        expect_screen quit 'status 0'
        ;;
    interrupt) terminal send-keys -t interrupt C-c ;;
    terminate) kill -TERM "$pid" ;;
    hang-up) terminal kill-session -t hang-up ;;
    esac
    eventually nothing_runs || fail "$ending left $(demo_processes) running"
done
