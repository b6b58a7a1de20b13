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
MAY_SAY='only PROF_OUTPUT' with_own_malloc locks_its_heap_for_a_fork_first \
    'processes | map(calls("/Work")) == [0, 7]'

for program in messaging static_messaging; do
    scenario $program uses_nanomsg_first 'last | calls("/Work") == 2'
    scenario $program uses_nanomsg_later 'last | calls("/Work") == 2'
    scenario $program terminates_nanomsg 'last | .last'
    scenario $program hooks_cjson 'last | .last'
    MAY_SAY='only PROF_OUTPUT' with_profiled_children scenario $program forks_with_nanomsg_open \
        'processes | map(calls("/Work")) == [4, 7]'
    with_profiled_children scenario $program uses_nanomsg_in_a_child
done
finish
