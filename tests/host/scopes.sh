#!/usr/bin/env bash
# Scopes in odd places and odd orders corrupt nothing, and every call is counted.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

later='calls("/Later") == 10 and frames == 10'
scenario host skips_three_ends \
    "last | $later"' and lost("unbalanced") == 3 and calls("/Outer/A/B/C") == 1'
scenario host unwinds_after_a_jump \
    "last | $later"' and lost("unbalanced") == 0 and calls("/A/B/C") == 1'
scenario host has_stray_ends \
    "last | $later"' and lost("unbalanced") == 2 and calls("/Outer/Inner") == 1'
scenario host jumps_past_a_scope \
    "last | $later"' and calls("/Outer") == 100 and calls("/Outer/Skipped") == 100'
MAY_SAY=makecontext scenario host moves_a_coroutine \
    "last | $later"' and lost("unbalanced") == 1 and calls("/Coroutine") == 1'
scenario language throws \
    'last | lost("unbalanced") == 10 and calls("/Outer/Thrower/Leaked") == 10'

one_second='(self_ms(true) | . >= 990) and self_ms(true) <= gauge("/Elapsed") * 1.01 + 1'
scenario host recurses "last | $one_second"' and calls("/Deep") == 10000'
scenario host recurses_mutually \
    "last | $one_second"' and calls("/Ping") == 5000 and calls("/Ping/Pong") == 5000'

scenario host ends_threads_in_scopes 'last | lost("unbalanced") == 30 and calls("/Work") == 1 and
    calls("/Exited/Inner") == 10 and calls("/Cancelled") == 10 and (.stacks | length) == 1'
unless_under tsan 'its own destructor comes first' scenario host has_scopes_in_key_destructors \
    'last | calls("/Work") == 100 and (.stacks | length) == 1'

# The windows' parts add up to the whole, and the scope has a part in those in which it did not end.
# shellcheck disable=SC2016 # the variable is jq's
scenario host has_eight_workers_in_a_long_scope 'def shared: . == "/Long/Shared";
    (last | self_ms(shared)) as $whole
    | (sum(.[] | recent_self_ms(shared)) - $whole | fabs) < 1
    and any(calls("/Long/Shared") == 0 and recent_self_ms(shared) > 0)
    and $whole >= 8 * 1980 and $whole <= 8.08 * (last | gauge("/Elapsed") + 1)'

MAY_SAY=makecontext unless_under tsan 'it needs to be told of fibers itself' \
    scenario host moves_fibers_between_threads 'last | (.losses | length) == 0 and
    calls("/Request/Await") == 32000 and frames == 32000 and (.stacks | length) == 1'
MAY_SAY=makecontext unless_under 'tsan emulator' 'stacks lie otherwise' \
    scenario host switches_stacks_unannounced 'last | lost("switches") > 0'
MAY_SAY=makecontext unless_under 'tsan emulator' 'stacks lie otherwise' \
    scenario host switches_stacks_unannounced_in_a_scope 'last | lost("switches") > 0'
scenario host has_scopes_on_its_signal_stack 'last | lost("switches") == 0 and calls("/Handler") == 1'

# shellcheck disable=SC2016 # the variable is jq's
worst='last | . as $summary | .slow_frames | max_by(.work_ns)'
scenario host is_stopped_for_a_while "$worst"' | .reason == 4'
# shellcheck disable=SC2016
scenario host waits_for_a_slow_job "$worst"' | .scopes[0] as [$path, $self, $usual, $role, $thread]
    | $summary.paths[$path].name == "Pathfind" and $summary.threads[$thread].name == "worker" and
    (.detail.lanes | length) == 2'

scenario host blocks_signals_late
scenario host has_scopes_in_a_handler 'last | calls("/Work") == gauge("/Calls") and
    all_calls + lost("calls") == 1 + gauge("/Calls") + 2 * gauge("/Handled") and
    lost("unbalanced") == 0'
for slow_ms in '' 0.000001; do
    WITH=PROF_SLOW_MS=$slow_ms unless_under tsan 'it holds signals back' \
        scenario host jumps_out_of_a_handler 'last | calls("/Work") == 1000'
done
finish
