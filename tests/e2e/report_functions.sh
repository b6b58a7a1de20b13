#!/usr/bin/env bash
# Sampled functions, stalls and times of day, in the reports that are not pages.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

sample_stacks >run.jsonl

TZ=XXX-9 profview report run.jsonl >report.txt
for text in 'gone, deadlocked' 'libdw is missing' '~audio (no scope)' \
    '2023-11-15 07:13:20 (up 300 ms): 90.0 ms of work' 'mostly in dot < solve < step' \
    'Open scopes in its last summary, of 2023-11-15 07:13:21' 'a crash need not have been here' \
    'deadlock: waits for a mutex held by audio 2, which waits for this thread' 'from load_sound'; do
    expect_text report.txt "$text"
done
grep -qE '^    ~solve +- +300ms +100ms +75.0% +- +- +6.00ms +143 ' report.txt || fail "$(cat report.txt)"
! grep -E 'trifle|~run|nanosleep|spare' report.txt || fail 'it lists what does not matter'
sed 's/"dot"/"(unknown code)"/g' run.jsonl | profview report - >stand_in.txt
expect_text stand_in.txt '(unknown code): A library was just then loaded'
profview report --flat run.jsonl >flat.txt
expect_text flat.txt '    ~solve '

profview report --format json run.jsonl >report.json
expect_json report.json '.processes[0] | [.scopes[].path | .[0:5]] == ["/Vsyn", "/Step", "/Step", "/Draw"]'
expect_json report.json '.processes[0].scopes[] | select(.path == "/Step") | .functions[0].name == "dot" and
    any(.functions[]; .name == "solve" and .percent == 75 and .self_percent == 25) and
    any(.function_tree[]; .name == "dot" and .depth == 5 and .frame_ms == 4 and .half_cut_fps == 125)'
expect_json report.json '.processes[0] | .sampling and
    (.unscoped_threads[0] | .thread == "audio" and .total_ms == 100 and .functions[0].name == "resample") and
    (.slow_frames[0].functions | map([.name, .ms])) == [["step", 88], ["solve", 88], ["dot", 80]] and
    (.stacks | length) == 2 and (.stacks[0] | .thread == "main" and .holder_tid == 2 and .deadlock and
        .functions == ["pthread_mutex_lock", "save_world"] and .holder.functions[1] == "load_sound")'

profview report --format folded run.jsonl >report.folded
expect_text report.folded ';main;Step;step;run;dispatch;solve;solve;dot 200000'
expect_text report.folded ';audio;mix;resample 100000'
(($(awk '/;main;/ { sum += $NF } END { print sum }' report.folded) == 1000000)) ||
    fail 'functions changed the sum'
expect_text report.folded ';main;Draw;draw '
jq -c '.sampled_ns = 1000 | .samples[][4] |= 1000' run.jsonl | profview report --format folded - >few.folded
grep -qE ';main;Draw [0-9]+$' few.folded || fail "one sample took a whole scope: $(cat few.folded)"

(($(profview report --format csv run.jsonl | wc -l) == 5)) || fail 'the CSV has more than the scopes'

# A function that only ran during the loading is not what to optimise, here or in the history.
jq -c '(.functions | index("dot")) as $dot |
    .samples |= map(if .[0] == $dot then .[5] = 0 | .[6] = .[4] else . end)' run.jsonl >loads.jsonl
profview report --format html loads.jsonl >loads.html
expect_text loads.html 'of it is in <code>solve'
profview record --db loads.db loads.jsonl >/dev/null
profview history --db loads.db --format json /Step >loads.json
expect_json loads.json '[.programs[0].functions[].name] | index("solve") and (index("dot") | not)'
