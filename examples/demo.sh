#!/usr/bin/env bash
# Installs what is missing, builds, starts the example game and server, and opens the viewer on
# them. Without a terminal it prints a report.

# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/setup.sh"
(($# == 0)) || die "this takes no arguments"

stop_jobs() {
    trap '' HUP INT QUIT TERM
    local job
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
    wait
}
trap stop_jobs EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 131' QUIT
trap 'exit 143' TERM

packages_install build
project_build default

examples/game/game >/dev/null &
examples/server/server --map-mb 64 >/dev/null &

# As a job, since bash would put off its traps until a command in the foreground has ended.
if [[ -t 0 && -t 1 ]]; then
    ./profview <&0 &
else
    say "there is no terminal, so here is a report on 5 seconds"
    ./profview report --for 5 &
fi
wait $!
