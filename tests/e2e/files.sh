#!/usr/bin/env bash
# Recordings as users save them give the same summaries; what is no recording gets one line.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

fake_fleet 3 40 20 >clean.jsonl
jq -cS . clean.jsonl >sorted.jsonl

# same_as_clean SOURCE...
same_as_clean() {
    profview relay "$@" 2>same.err | jq -cS . | cmp - sorted.jsonl || fail "$* differs"
    [[ ! -s same.err ]] || fail "$*:" "$(cat same.err)"
}

{ printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' clean.jsonl; } >windows.jsonl
jq . clean.jsonl >pretty.json
jq --slurp --sort-keys --tab . clean.jsonl | sed 's/$/\r/' >slurped.json
split --number=l/3 clean.jsonl part.
same_as_clean windows.jsonl
same_as_clean pretty.json
same_as_clean slurped.json
same_as_clean part.*
same_as_clean - <clean.jsonl
same_as_clean <(cat pretty.json)

grep -F '"pid":2,' clean.jsonl >second.jsonl
profview relay --name fake --pid 2 clean.jsonl | cmp - second.jsonl
profview relay --name other clean.jsonl | cmp - /dev/null

# Each kind of damage is named, and costs nothing else.
line=$(head -n 1 clean.jsonl)
{
    echo "${line/'"format":1'/'"format":7'}"
    echo "${line/'"pid":'/'"pid"'}"
    head -n 50 clean.jsonl
    jq -c '.paths[0].parent = 1 | .paths[1].parent = 0' <<<"$line"
    jq -c '.padding = "x" * 5000000' <<<"$line"
    printf %s "${line:0:300}"
    tail -n +51 clean.jsonl
    printf %s "${line:0:300}"
} >damaged.jsonl
profview relay damaged.jsonl 2>damaged.err | cmp - clean.jsonl
expect_text damaged.err 'damaged.jsonl: skipped line 1: format version 7 is newer than version 1'
expect_text damaged.err 'line 2: malformed JSON'
expect_text damaged.err "line 53: a path's parent"
expect_text damaged.err 'line 54: larger than the 4 MiB'
expect_text damaged.err 'line 55: the summary is cut off'
expect_text damaged.err 'line 125: the summary is cut off'

{ cat clean.jsonl && seq 5000; } >noisy.jsonl
profview relay noisy.jsonl 2>noisy.err | cmp - clean.jsonl
expect_text noisy.err 'and 4990 more problems'

: >empty
seq 1000 >numbers
gzip <clean.jsonl >packed.gz
iconv -f UTF-8 -t UTF-16 clean.jsonl >wide.jsonl
refused 'missing.jsonl: No such file or directory' profview relay missing.jsonl
refused '.: is a folder' profview relay .
refused 'empty: is empty' profview relay empty
refused 'standard input: is empty' profview relay - </dev/null
refused 'numbers: holds no summary (line 1: not a summary)' profview relay numbers
refused 'is compressed' profview relay packed.gz
refused 'is UTF-16' profview relay wide.jsonl
refused 'is a binary file' profview relay "$BASH"
refused 'is a binary file' profview relay /dev/zero
refused 'missing.jsonl' profview relay missing.jsonl clean.jsonl
cmp out clean.jsonl
