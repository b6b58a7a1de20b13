#!/usr/bin/env bash
# The HTML report in a real browser, which has no network. browser.html has the checks.
# shellcheck source=tests/e2e/remote_lib.sh
source "$SOURCE_DIR/tests/e2e/remote_lib.sh"
isolate

{ sample_stacks && sample_server; } | profview report --format html - >report.html
cp "$SOURCE_DIR/tests/e2e/browser.html" .

for scheme in 0:dark 1:light; do
    HOME=$scratch timeout 120 chromium --headless --no-sandbox --disable-gpu \
        --user-data-dir="$scratch/profile" --allow-file-access-from-files \
        --blink-settings="preferredColorScheme=${scheme%:*}" \
        --dump-dom "file://$scratch/browser.html" >dom 2>browser.log || fail "$(tail browser.log)"
    result=$(sed -n 's|.*<output>\(.*\)</output>.*|\1|p' dom)
    [[ $result == "${scheme#*:}: passed" ]] || fail "${scheme#*:}: got '$result'"
done
