#!/usr/bin/env bash
# Under profview run, a program does what it does without.

# shellcheck source=tests/preload/lib.sh
source "$SOURCE_DIR/tests/preload/lib.sh"

# ThreadSanitizer holds signals back, has a thread of its own, and loses track of a cancelled one.
[[ $CFLAGS != *-fsanitize=thread* ]] || is_tsan=1

build unharmed unharmed.c -ldl
names=(keeps_errno waits_in_handlers takes_a_tiny_signal_stack looks_up forbids_signals
    guards_a_page_of_its_stack)
[[ -v is_tsan ]] || names+=(is_cancelled jumps_out_of_waits jumps_out_before_its_loop ends_main_alone
    waits_often_in_a_handler)
if [[ -v is_tsan ]]; then
    :
elif ./unharmed has_one_thread; then
    names+=(has_one_thread forks_a_child_that_waits)
else
    skip_part "unshare is refused even without a second thread"
fi
for name in "${names[@]}"; do
    profile "$name" ./unharmed "$name"
done
if [[ $CFLAGS != *-fsanitize=* ]]; then
    build locked_heap locked_heap.c
    profile locked_heap ./locked_heap
    profile fiber ./unharmed guards_a_page_from_a_fiber
    profview run ./unharmed gives_a_wild_signal_stack
fi
finish

balanced='all(.losses // {} | .[]; . == 0)'
expect_run keeps_errno "frames == [19] and $balanced"
[[ -v is_tsan ]] || expect_run is_cancelled "frames[0] >= 9 and $balanced"
expect_run takes_a_tiny_signal_stack '.sampling_fault | contains("signal stack")'
expect_run forbids_signals '.sampling_fault | contains("seccomp")'
expect_run guards_a_page_of_its_stack '.sampling_fault | contains("unreadable")'
[[ $CFLAGS == *-fsanitize=* ]] || expect_run fiber '.sampling_fault == null'
expect_run waits_in_handlers "frames == [100] and $balanced"
[[ -v is_tsan ]] || expect_run waits_often_in_a_handler '[.scopes[].path] | inside(["/epoll_wait", "/(unscoped)"])'
[[ -v is_tsan ]] || expect_run jumps_out_of_waits "frames[0] >= 10 and $balanced"
[[ -v is_tsan ]] || expect_run jumps_out_before_its_loop "frames[0] >= 30"

# A program that was built with AddressSanitizer insists on the order of its libraries.
if [[ $CFLAGS != *-fsanitize=* ]] && build sanitized unharmed.c -ldl -fsanitize=address; then
    profview run ./sanitized keeps_errno
fi
