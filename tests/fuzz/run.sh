#!/usr/bin/env bash
# run.sh [LIBFUZZER-OPTION...]: fuzzes what reads summaries, under the sanitizers. The run is short
# and seeded, unless told otherwise: run.sh -runs=-1 -seed=0 -max_total_time=3600

# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../scripts/setup.sh"

sanitizers=address,undefined
project_configure fuzz CC=clang \
    CFLAGS="-O1 -g -fsanitize=fuzzer-no-link,$sanitizers -fno-sanitize-recover=all"
logged make.log make -j "$(nproc)" tests/fuzz/summary_fuzz tests/e2e/sample_{recording,server}

rm -rf corpus
mkdir corpus
tests/e2e/sample_recording | tail -n 2 >corpus/game
tests/e2e/sample_recording odd >corpus/odd
tests/e2e/sample_server >corpus/server
tests/e2e/sample_server engine >corpus/engine
tail -n 1 corpus/game | jq . >corpus/indented
tail -n 1 corpus/game | jq -c '., (.run = "other" | .last = false)' >corpus/two
{ head -c 200 corpus/game && cat corpus/odd; } >corpus/cut

tests/fuzz/summary_fuzz -seed=1 -runs=5000 -max_len=16384 -timeout=60 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix="$build_dir/" "$@" corpus 2>&1 |
    sed '/# Recommended dictionary/,/# End of recommended/d'
