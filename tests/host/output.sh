#!/usr/bin/env bash
# PROF_OUTPUT gets its last line, or stderr says why not; and no other file gets any.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

MODES=unwatched

unless_under 'emulator tsan' 'exit does not wait that long' \
    scenario host exits_with_16000_paths 'last | .last and all_calls == 16000'
scenario host has_its_output_rotated "$all_counted"
WITH=PROF_OUTPUT=output.jsonl scenario host changes_folder "$all_counted"
WITH=PROF_OUTPUT=/dev/fd/9 scenario host reuses_the_outputs_number "$all_counted"
WITH=PROF_OUTPUT=/dev/stdout PRINTS='"last":true' scenario host shuts_down_at_once
WITH=PROF_OUTPUT=/dev/stdout SAYS='the program has put another file there' no_leak_check \
    with_profiled_children scenario host has_a_child_that_redirects_its_output
WITH=PROF_OUTPUT=/dev/null scenario host shuts_down_at_once
WITH=PROF_OUTPUT=target SAYS='belongs to another user' scenario host finds_anothers_file
WITH=PROF_OUTPUT=link SAYS='belongs to another user' scenario host finds_anothers_link

# unusable PATH TEXT
unusable() {
    WITH=PROF_OUTPUT=$1 SAYS=$2 scenario host works_for_a_while
    WITH=PROF_OUTPUT=$1 SAYS=$2 scenario host shuts_down_at_once
}

mkfifo unread blocked
exec 9<>blocked
dd if=/dev/zero of=blocked oflag=nonblock bs=4096 2>/dev/null || true
unusable /dev/full 'No space left on device'
unusable ../blocked 'is not being read'
unusable ../unread 'nothing reads from it'
unusable missing/file 'No such file or directory'
finish
