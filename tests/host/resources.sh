#!/usr/bin/env bash
# A program runs on whatever it closes, uses up or gives up, and its files get none of our bytes.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

with_little_memory() {
    unless_under 'asan tsan emulator' 'RLIMIT_AS cannot be used' scenario "$@"
}

WITH='PROF_DIR=none PROF_CONNECT=ipc://watcher.sock' MODES=watched MAY_SAY='no descriptor or memory' \
    with_little_memory host uses_up_all_memory 'last | .last'
scenario host closes_all_descriptors "$all_counted"
scenario host counts_on_descriptor_numbers
scenario host fills_its_descriptor_table "$all_counted"
WITH=PROF_SLOW_MS=soon scenario host has_a_file_for_stderr
MAY_SAY='no descriptor' scenario host allows_few_descriptors "$all_counted"
scenario host allows_no_descriptors_once_started "$all_counted"
scenario host closes_a_pipe_and_its_locks
no_leak_check scenario host is_refused_what_scopes_call
scenario host is_refused_close_range "$all_counted"
scenario host closes_a_pipe_without_close_range
WITH=PROF_OUTPUT=output.jsonl SAYS='nothing is published' scenario host is_refused_unshare_too

MAY_SAY='belongs to another user' scenario host drops_privileges "$all_counted"
SAYS='cannot start a thread' PRINTS=Work no_leak_check scenario host allows_no_threads
no_leak_check scenario host allows_no_threads_once_started
WITH=PROF_OUTPUT=small SAYS='File too large' scenario host allows_small_files
SAYS='cannot start a thread' with_little_memory host allows_no_memory
unless_under sampled 'libdw has a heap of its own' \
    with_little_memory host counts_its_address_space 'last | calls("/Work") == 300'
WITH=PROF_DIR=/nonexistent MODES=unwatched unless_under sampled 'libdw has a heap of its own' \
    with_little_memory host locks_its_memory
finish
