#!/usr/bin/env bash
# The library shares a process with plugins, allocators, and other users of nanomsg and cJSON.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

one_row='processes | length == 1 and (last | [contexts(. == "/Plugin").run[0]] == [100])'
WITH=PLUGIN=$programs/.libs/plugin.so scenario host reloads_a_plugin "$one_row"
WITH=PLUGIN=$programs/.libs/plugin.so scenario bare_loader reloads_a_plugin "$one_row"
WITH=PLUGIN=$programs/.libs/static_plugin.so scenario bare_loader reloads_a_plugin "$one_row"

with_own_malloc() {
    unless_under 'asan tsan' 'malloc is taken' with_profiled_children scenario allocator "$@"
}

with_own_malloc has_scopes_in_malloc \
    'processes | first | calls("/Heap/Locked") >= 10000 and all(.threads[]; .name != "libprof")'
with_own_malloc locks_its_heap_for_a_fork
with_own_malloc locks_its_heap_for_a_fork_first \
    'processes | map(calls("/Work")) == [0, 7]'

for program in messaging static_messaging; do
    scenario $program uses_nanomsg_first 'last | calls("/Work") == 2'
    scenario $program uses_nanomsg_later 'last | calls("/Work") == 2'
    HEARS='any(.last)' scenario $program terminates_nanomsg
    scenario $program hooks_cjson 'last | .last'
    with_profiled_children scenario $program forks_with_nanomsg_open \
        'processes | map(calls("/Work")) == [4, 7]'
    with_profiled_children scenario $program uses_nanomsg_in_a_child
done
WITH=PLUGIN=$programs/.libs/messaging_plugin.so scenario host loads_nanomsg_late
if [[ -x $programs/nng ]]; then
    HEARS='any(calls("/Work") == 100)' with_profiled_children scenario nng uses_nng_in_a_child
else
    skip_part 'nng uses_nng_in_a_child, as NNG is not installed'
fi

# Whatever a subscriber does, the program runs on, and the others are served.
HEARS='any(.last)' SAYS="broke nanomsg's protocol" scenario host has_a_peer_that_sends 'last.last'
scenario host has_a_peer_that_hangs 'last.last'
MODES=unwatched scenario host has_a_peer_with_a_full_queue 'last.last'
finish
