#!/usr/bin/env bash
# A bad setting gets one line, and the library leaves the state of a process as it was.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

# bad_setting NAME=VALUE TEXT
bad_setting() {
    WITH=$1 SAYS=$2 scenario host works_for_a_while
}

bad_setting PROF_ENABLE=maybe 'PROF_ENABLE=maybe is not 0 or 1'
bad_setting PROF_SLOW_MS=1,5 'PROF_SLOW_MS=1,5 is not a number'
bad_setting PROF_CLOCK=$'\e[2J' 'PROF_CLOCK=\x1b[2J is not'
bad_setting PROF_CONNECT=tcp://host 'tcp://host is not tcp://host:port'
bad_setting "PROF_CONNECT=ipc:///$(printf %0110d 0)" 'path of at most 107 bytes'

mkdir -m 777 open
touch file
MODES=unwatched bad_setting PROF_DIR=../open 'can be written by other users'
MODES=unwatched bad_setting PROF_DIR=../file 'is not a folder'

WITH=PROF_CONNECT=ipc:///nonexistent SAYS='ipc:///nonexistent did not answer' \
    scenario host shuts_down_at_once "$all_counted"
WITH=PROF_CONNECT=ipc:///nonexistent SAYS='does not answer; still trying' \
    scenario host works_until_warned "$all_counted"
WITH=PROF_CLOCK=monotonic scenario host recurses 'last | .clock == "monotonic" and
    self_ms(true) >= 1000 and self_ms(true) <= gauge("/Elapsed") + 1'
WITH=PROF_ENABLE=0 scenario host starts_paused 'last | all_calls == 7'
scenario host is_named_libprof "$all_counted"
scenario host sets_a_title 'last | .name | test("host$")'
WITH=PROF_DIR=. scenario host starts_by_the_socket
MODES=watched WITH='PROF_DIR=none PROF_CONNECT=ipc://watcher.sock' scenario host starts_by_the_socket

whole_run="$all_counted"' and gauge("/Half") == 0.5 and .slow_frame_count > 0'
localedef -i de_DE -f ISO-8859-1 ./de_DE
# The C library's newlocale leaks its copy of LOCPATH.
WITH="LOCPATH=$PWD PROF_SLOW_MS=0.5" no_leak_check scenario host speaks_german "$whole_run"
WITH=PROF_SLOW_MS=0.5 scenario host reads_errno "$whole_run"
WITH=PROF_SLOW_MS=0.5 scenario host traps_on_floating_point "$whole_run"
unless_under 'tsan emulator' 'not every thread is ours' \
    scenario host has_one_thread_then_two 'first.single_threaded and (last.single_threaded | not)'
scenario host has_had_two_threads 'last.single_threaded | not'
scenario host has_a_small_stack "$all_counted"
unless_under 'tsan emulator' 'not every thread is ours' scenario host pins_its_thread 'last.last'
finish
