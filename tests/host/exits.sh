#!/usr/bin/env bash
# However a program ends, it does end, its output is flushed, and the last summary is sent.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

ends() {
    PRINTS=goodbye scenario "$1" "$2" \
        'map(select(.last)) | length == 1 and (last | calls("/Work") == 100)'
}

ends host runs_for_20_ms
ends host exits_quickly
ends host exits_on_another_thread
unless_under tsan 'exit is not safe in a handler' ends host exits_in_a_handler
ends host exits_while_threads_run
ends host goes_on_after_shutdown
ends host has_scopes_around_main
ends_by_itself() {
    unless_under 'tsan emulator' 'a thread of its own keeps any program alive' ends "$@"
}
ends_by_itself host ends_with_its_last_thread
ends_by_itself host ends_with_a_deep_exit_handler
SAYS='the main thread has ended' MODES=unwatched \
    no_leak_check ends_by_itself host ends_with_its_last_thread_in_a_jail
ends language has_scopes_in_destructors
finish
