#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test.
#
#   tests/run.sh                                in build/default
#   tests/run.sh NAME [CONFIGURE-ARGUMENT...]   in build/NAME
#
# TESTS='tests/unit/gc_test ...' in the environment picks tests.

# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/setup.sh"
[[ ${1:-default} =~ ^[[:alnum:]][[:alnum:]_.-]*$ ]] ||
    die "usage: tests/run.sh [NAME [CONFIGURE-ARGUMENT...]]"

# results ACTION...: finds Automake's result files, but not those of builds that a test made.
results() {
    find tests -path tests/tmp -prune -o -name '*.trs' "$@"
}

# results_with VERDICT
results_with() {
    results -exec grep -lE "^:global-test-result: ($1)\$" {} + | sort
}

packages_install build test
project_build "${@:-default}"

say "building the tests"
logged "$build_dir/make.log" make -j "$(nproc)" check TESTS=
results -exec rm {} +

status=0
# Most tests spend their time waiting for the next summary.
make -s -j "$((3 * $(nproc)))" check ${TESTS:+"TESTS=$TESTS"} 2>&1 | tee check.log |
    { grep --line-buffered -E '^(PASS|FAIL|SKIP|ERROR):' || true; } || status=1

mapfile -t passed < <(results_with PASS)
mapfile -t failed < <(results_with 'FAIL|ERROR')
mapfile -t skipped < <(results_with SKIP)
for result in "${passed[@]}" "${failed[@]}"; do
    while read -r part; do
        echo "SKIP: ${result%.trs}: $part"
        skipped+=("$part")
    done < <(sed -n 's/^SKIPPED PART: //p' "${result%.trs}.log")
done

for result in "${failed[@]}"; do
    printf '\n==== %s\n' "$build_dir/${result%.trs}.log"
    uniq "${result%.trs}.log"
done
if ((status != 0 && ${#failed[@]} == 0)); then
    tail -n 40 check.log
fi

printf '\n%d passed, %d failed' "${#passed[@]}" "${#failed[@]}"
((${#skipped[@]} == 0)) || printf ', %d skipped' "${#skipped[@]}"
printf '\n'
((status == 0 && ${#passed[@]} > 0))
