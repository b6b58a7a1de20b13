#!/usr/bin/env bash
# Sampled call stacks name the right functions, and do the program no harm.
# shellcheck disable=SC2016 # the variables are jq's

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"
only_under 'plain sampled asan' 'running threads cannot be sampled'
WITH=PROF_SAMPLE=1 MODES=unwatched

# With 300 samples, 0.15 either way is six standard deviations.
scenario host computes_and_blocks 'last
    | (sampled_ms("/Step"; "heavy") / (sampled_ms("/Step"; "heavy") + sampled_ms("/Step"; "light"))
        | . > 0.6 and . < 0.9)
    and all(samples("/Step") | select(.ms > 0);
        .chain[0] == "step" or (.chain[-1] | test("profiler|for a core")))
    and sampled_ms(""; "unscoped_work") > 100 and any(.threads[]; .name == "bare")
    and (.slow_frames | max_by(.work_ns).detail | .names as $names
        | any(.functions[]; $names[.[0]] == "load_texture" and .[1] == 1 and .[2] > 1e9))'
scenario host has_short_frames 'last | sampled_ms("/Tick"; "early") / sampled_ms("/Tick"; "late")
    | . > 2 / 3 and . < 3 / 2'
scenario host has_brief_threads 'last | sampled_ms("/Job"; "(thread start)") > 0
    and sampled_ms("/Job"; "light") < sum(samples("/Job").ms) / 2
    and sum(samples("/Job").ms) > 0.6 * self_ms(. == "/Job")'
for name in has_frames_in_step has_a_worker_in_step; do
    UNTIL_TRUE=1 no_leak_check scenario host "$name" 'last
        | sampled_ms("/Tick"; "(in step with the tick)") > 0
        and sampled_ms("/Tick"; "early") + sampled_ms("/Tick"; "late") == 0'
done
# The ticks alone would see only one of the two.
UNTIL_TRUE=1 no_leak_check scenario host has_frames_in_step_and_perf 'last
    | [sampled_ms("/Tick"; "early"), sampled_ms("/Tick"; "late")] | min > 250 and max < 2 * min'
no_leak_check scenario host shares_its_core 'last | self_ms(. == "/Mixed") as $ms
    | all(sampled_ms("/Mixed"; "heavy", "load_texture") / sum(samples("/Mixed").ms);
        . - 60 * 7 / $ms | fabs < 0.1)
    and sampled_ms("/Mixed"; "(waiting for a core)") > 0'
no_leak_check scenario host deadlocks 'map(select(.last)) | last | gauge("/Port") as $port
    | def stack($function): first(.stacks[] | select(.functions // [] | index($function)));
    stack("save") as $one | stack("scopeless_load") as $other
    | $one.holder_tid == $other.tid and $other.holder_tid == $one.tid and $one.call == "futex"
    and any(.stacks[]; .call == "read" and .target == "tcp to 127.0.0.1:\($port)")'
WITH=PROF_SAMPLE=0 MODES=watched scenario host is_asked_for_samples \
    'last | sampled_ms("/Asked"; "heavy") > 0 and sampled_ms("/Asked"; "light") > 0'
WITH=PROF_SAMPLE=0 MODES=watched scenario host is_asked_again_and_again 'last.sampled_ns > 0'
scenario host pauses_while_sampled \
    'last | sampled_ms("/Paused"; "heavy") > 0 and sampled_ms("/Paused"; "light") == 0'
scenario host maps_a_data_file 'last | sum(samples("/Mapped").ms) > 0'
scenario host never_sees_eintr 'last | any(samples("/Turn"); .chain[-1] == "never_sees_eintr")'
scenario host has_handlers_of_its_own 'last.sampling_fault | contains("SIGURG")'
scenario host reads_its_signals 'last | sampled_ms("/Busy"; "(cannot be interrupted)") > 100'
scenario host unblocks_signals_in_epoll_pwait2 'last.sampled_ns > 0'
no_leak_check scenario host awaits_signals_on_a_crowded_core 'last.sampled_ns > 0'
scenario host blocks_signals_only_while_it_rests \
    'last | sampled_ms("/Busy"; "(cannot be interrupted)") == 0 and sum(samples("/Busy").ms) > 0'
unless_under asan 'a function needs more stack than that' \
    scenario host has_a_tiny_fiber_stack 'last | sampled_ms("/Fiber"; "spin_on_a_small_stack") > 0'
scenario host runs_odd_code \
    'last | sampled_ms("/Odd"; "(generated code)") > 0 and sampled_ms("/Odd"; "misdescribed") > 0'
no_leak_check scenario host forks_and_execs_while_busy \
    'processes | last | sampled_ms("/Step"; "heavy") > 0'

# plugin NAME [BUILD-ID]: its work is in a static function of that name.
plugin() {
    cat >"$1.c" <<C
#include "tests/host/compute.h"
NAMED static void $1(long us) { COMPUTE_US(us); }
void run(long us) { $1(us); __asm__ volatile(""); }
C
    $CC -O2 -shared -fPIC -Wl,--build-id="${2:-sha1}" -I "$SOURCE_DIR" -o "$1" "$1.c"
}

# Without an id, these two are the same in memory.
plugin one none
plugin two none
scenario host swaps_plugins 'last | sampled_ms("/One"; "two") + sampled_ms("/Two"; "one") == 0
    and sampled_ms("/One"; "one") > 0 and sampled_ms("/Two"; "two") > 0'

for name in before after stripped linked stale; do
    plugin "$name"
done
plugin without_id none
plugin stale_without_id none
strip stripped
for name in without_id stale_without_id; do
    objcopy --only-keep-debug "$name" "$name.debug"
    objcopy --strip-all --add-gnu-debuglink="$name.debug" "$name"
done
cp without_id.debug stale_without_id.debug
objcopy --only-keep-debug linked linked.debug
objcopy --only-keep-debug before stale.debug
objcopy --strip-all --add-gnu-debuglink=linked.debug linked
objcopy --strip-all --add-gnu-debuglink=stale.debug stale
PROF_SAMPLE=1 PROF_OUTPUT=names.jsonl timeout 90 "$programs/sampled_names" before after stripped linked \
    stale without_id stale_without_id
holds names.jsonl 'last | . as $summary
    | def has($path; $function): $summary | sampled_ms($path; $function) > 0;
    def is_nameless($path): any($summary | samples($path); .chain[-1] | test("^plugin.so[+]0x"));
    all("game::Pool<float>::fill", "game::sort<3>", "game::Vector::operator/=", "main::lambda";
        has("/Names"; .))
    and all("before", "after", "linked", "without_id"; has("/Names/" + .; .))
    and sampled_ms("/Names/after"; "before") == 0 and is_nameless("/Names/stripped")
    and is_nameless("/Names/stale") and is_nameless("/Names/stale_without_id")' ||
    fail "wrong names: $(tail -n 1 names.jsonl | jq -c .functions)"
finish
