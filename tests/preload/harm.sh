#!/usr/bin/env bash
# Under profview run, a program does what it does without.

# shellcheck source=tests/preload/lib.sh
source "$SOURCE_DIR/tests/preload/lib.sh"

balanced='all(.losses // {} | .[]; . == 0)'
declare -A expected

# try NAME [JQ-FILTER]: that program of unharmed.c must succeed, and the filter hold of its run.
try() {
    profile "$1" ./unharmed "$1"
    [[ -z ${2:-} ]] || expected[$1]=$2
}

build unharmed unharmed.c -ldl
try keeps_errno "frames == [19] and $balanced"
try waits_in_handlers "frames == [100] and $balanced"
try takes_a_tiny_signal_stack '.sampling_fault | contains("signal stack")'
try forbids_signals '.sampling_fault | contains("seccomp")'
try guards_a_page_of_its_stack '.sampling_fault | contains("unreadable")'
try looks_up

# ThreadSanitizer holds signals back, has a thread of its own, and loses track of a cancelled one.
if [[ $CFLAGS != *-fsanitize=thread* ]]; then
    try is_cancelled "frames[0] >= 9 and $balanced"
    try jumps_out_of_waits "frames[0] >= 10 and $balanced"
    try jumps_out_before_its_loop 'frames[0] >= 30'
    try waits_often_in_a_handler '[.scopes[].path] | inside(["/epoll_wait", "/(unscoped)"])'
    try ends_main_alone
    if ./unharmed has_one_thread; then
        try has_one_thread
        try forks_a_child_that_waits
    else
        skip_part "unshare is refused even without a second thread"
    fi
fi

if [[ $CFLAGS != *-fsanitize=* ]]; then
    try guards_a_page_from_a_fiber '.sampling_fault == null'
    try gives_a_wild_signal_stack
    build locked_heap locked_heap.c
    profile locked_heap ./locked_heap
fi

finish
for name in "${!expected[@]}"; do
    expect_run "$name" "${expected[$name]}"
done

# A program that was built with AddressSanitizer insists on the order of its libraries.
if [[ $CFLAGS != *-fsanitize=* ]] && build sanitized unharmed.c -ldl -fsanitize=address; then
    profview run ./sanitized keeps_errno
fi
