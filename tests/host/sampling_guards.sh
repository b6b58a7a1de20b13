#!/usr/bin/env bash
# Where sampling could kill the program, it gives way, and says why.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"
only_under 'plain sampled asan' 'running threads cannot be sampled'
WITH=PROF_SAMPLE=1 MODES=unwatched
export ASAN_OPTIONS=detect_leaks=0 # its check makes calls that these filters forbid

gives_way() {
    scenario host "$1" "any(.sampling_fault // \"\" | contains(\"$2\")) and (last | .last)"
}

gives_way is_launched_to_die_of_reading 'forbids process_vm_readv'
gives_way is_launched_to_trap_on_timers 'forbids timer_delete'
gives_way is_launched_without_timers 'forbids timer_create'
scenario host is_launched_in_a_container 'all(.sampling_fault == null)
    and (last | any(samples("/Busy"); .chain == ["runs_in_a_sandbox", "crunch"]))'
for name in adds_a_filter_on_a_fiber{,_in_a_container}; do
    MAY_SAY='swapcontext' scenario host "$name" \
        'last | sampled_ms("/Fiber"; "crunch_then_forbid_reading") > 0'
done
gives_way forbids_new_threads_before_it_is_sampled 'has put itself under'
gives_way enters_a_sandbox_while_sampled 'has put itself under'
gives_way enters_a_sandbox_with_many_groups 'has put itself under'
scenario host has_a_thread_that_may_only_compute 'last | sampled_ms(""; "crunch") > 0'
WITH=PROF_SAMPLE=0 MODES=watched scenario host forbids_signal_stacks_before_it_is_sampled \
    'last | calls("/Busy") == 100'
gives_way has_a_small_signal_stack_and_no_scope 'signal stack of under 8 KB'
unless_under asan 'its runtime takes room as well' gives_way limits_its_address_space RLIMIT_AS
unless_under asan 'mlockall does nothing' gives_way locks_its_future_memory mlockall
scenario host locks_only_a_secret 'all(.sampling_fault == null)'
finish
