#!/usr/bin/env bash
# Nobody hangs at a fork, and a child that enters a scope is a new process that starts at zero.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

with_profiled_children scenario host daemonizes \
    'processes | last | .last and calls("/Work") == 7 and all_calls == 7 and frames == 0'
with_profiled_children scenario host preforks_workers \
    'processes | map(calls("/Work")) == [100, 7, 7, 7, 7] and (map(.pid) | unique | length) == 5'
no_leak_check with_profiled_children scenario host forks_just_after_its_first_scope \
    'map(select(.last)) | length == 40'
with_profiled_children scenario host forks_in_a_scope \
    'processes | map(calls("/Work")) == [100, 7] and
    all(calls("/Outer") == 1 and calls("/Outer/Inner") == 1 and lost("unbalanced") == 0)'
MAY_SAY=makecontext with_profiled_children scenario host forks_in_a_fiber \
    'processes | last | calls("/Nap") == 10 and lost("switches") == 0'
unless_under asan 'its malloc may be locked in the child' \
    with_profiled_children scenario host forks_amid_large_summaries
no_leak_check scenario host has_children_without_scopes 'processes | length == 1 and last.last'
with_profiled_children scenario host has_children_that_leave_in_a_scope \
    'processes | first | all_calls == 1'
brief='map(select(.last and calls("/Work") == 7)) | length == 200'
HEARS=$brief no_leak_check with_profiled_children scenario host has_200_brief_children "$brief"
unless_under 'asan sampled' 'most page faults are not of the counters' \
    with_profiled_children scenario host has_a_child_after_10000_scopes
scenario host spawns 'processes | length == 1 and (last | .last and calls("/Outer") == 1)'
PRINTS='no report in a child' unless_under 'asan tsan' 'its own fork handlers are needed' \
    scenario host has_a_child_without_fork_handlers 'processes | length == 1'
scenario host forks_every_3_ms 'last | calls("/Fork") > 0'
scenario host forks_on_many_threads 'last | calls("/Fork") >= 8'
finish
