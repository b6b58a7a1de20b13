#!/usr/bin/env bash
# The HTML report's structure. browser.sh opens it.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

sample_stacks | profview report --format html - >game.html
[[ $(grep -o '<h2>[^<]*' game.html | tr -d '\n') == '<h2>Findings<h2>Scopes<h2>Flame graph<h2>Slow frames' ]] ||
    fail "the parts are out of order: $(grep '<h2>' game.html)"
for text in '<b>A deadlock.</b>' 'from save_world' 'crashed or was killed' 'libdw is missing' \
    '<code>/Step</code> takes <b>9.00 ms</b> a frame' 'from 100 to <b>182 fps</b>' \
    '44% of it is in <code>dot</code>' 'title="dot: about 200 ms, 33.3%"' 'audio (no scope)' \
    'class="cause t'; do
    expect_text game.html "$text"
done
! grep 'audio (no scope).*>0.0%' game.html || fail "a thread with no scope has a share of the work"

sample_stacks | sed 's/"Step"/"WaitForJobs"/' | profview report --format html - >waits.html
! grep 'WaitForJobs</code> takes' waits.html || fail "a wait is given as something to optimise"

# As in the text report, an idle row follows even one that has no share of the work.
play_game game 1 load=100 seconds=1 | sed 's/"Vsync"/"Await"/' | profview report --format html - >idle.html
[[ $(grep -o '^<tr class="[a-z]*' idle.html | tail -n 1) == *idle ]] || fail "the idle row is not the last"

# A scope that ran once, in a freeze, is no cost of a usual frame.
sample_stacks | jq -c '.contexts[0].run[0] = 1 | .threads[0].frames.count *= 100' |
    profview report --format html - >freeze.html
expect_text freeze.html '/Draw</code> takes'
! grep '/Step</code> takes' freeze.html || fail "a freeze is given as something to optimise"

play_server 1 slow=1 preempted=1 seconds=2 | profview report --format html - >busy.html
expect_text busy.html 'took 900 ms'
expect_text busy.html 'The worst that the program caused'
sample_stacks | jq -c '.slow_frames[].reason = 2' | profview report --format html - >preempted.html
expect_text preempted.html 'waiting for a core, in'
! grep 'class="cause' preempted.html || fail "a scope that was only preempted is drawn as the cause"

{ sample_stacks && sample_server && sample_server engine && sample_recording && sample_recording odd; } >all.jsonl
profview report --format html all.jsonl >all.html
profview report --format html --flat --sort self --speedup 3 all.jsonl >flat.html
expect_text all.html 'speed all the work up by <b>1.'
expect_text all.html '<code>map</code> = <code>desert</code>'
expect_text all.html ' processes</h2>'
grep -o 'href="#run-[0-9a-f]*' all.html | cut -d '#' -f 2 | while read -r id; do
    expect_text all.html "<article id=\"$id\">"
done
expect_text flat.html 'At 3 times its speed'
expect_text flat.html '*/Job'

tags='a|article|b|body|button|code|details|div|h1|h2|hr|html|li|meta|p|script|small|span|style|summary'
tags+='|table|td|th|thead|title|tr|ul'
for page in all.html flat.html; do
    ! grep -oE '</?[a-z][a-z0-9]*' "$page" | grep -vxE "</?($tags)" || fail "a name in $page became a tag"
    (($(grep -c '</script>\|</style>' "$page") == 2)) || fail "a name in $page ends the script or style"
    ! grep -E 'onerror="|url\(|@import|https?:|href="[^#]|[[:cntrl:]]' "$page" || fail "$page is not inert"
    for tag in article div details button li p tr b; do
        (($(grep -o "<${tag}[ >]" "$page" | wc -l) == $(grep -o "</$tag>" "$page" | wc -l))) ||
            fail "<$tag> is unbalanced in $page"
    done
done
