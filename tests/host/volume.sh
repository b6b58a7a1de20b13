#!/usr/bin/env bash
# Memory stays flat, or within its limit, and what passes a limit is shown.

# shellcheck source=tests/host/lib.sh
source "$SOURCE_DIR/tests/host/lib.sh"

AT_ONCE=2

measuring_memory() {
    unless_under 'asan tsan emulator' 'resident memory is not the library'\''s' scenario "$@"
}

measuring_memory host enters_100_million_scopes
WITH=PROF_OUTPUT=late/output.jsonl MAY_SAY='cannot open' measuring_memory host wants_all_the_memory \
    'last | gauge("/Peak") < 256e6 and calls("/(overflow)") > 0'
threads='last | calls("/Work") == 30000 and (.stacks | length) == 1'
[[ $variant != plain ]] || threads+=' and gauge("/Growth") < 20e6'
unless_under emulator 'threads are slow to start' scenario host has_10000_short_threads "$threads"
scenario host has_a_million_names 'last | all_calls == 1000000 and calls("/(overflow)") > 900000 and
    (.paths | length <= 16385 and all(.name | test("^Name [0-9]+$|overflow")))'
finish
