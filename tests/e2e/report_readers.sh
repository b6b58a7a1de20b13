#!/usr/bin/env bash
# The CSV and the folded stacks, as the programs that read them see them.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"

sample_recording >game.jsonl
sample_recording odd >odd.jsonl

profview report --format csv game.jsonl odd.jsonl >report.csv
profview report --format json game.jsonl odd.jsonl >report.json
sqlite3 -json :memory: '.import --csv report.csv scopes' 'SELECT * FROM scopes' >rows.json 2>err
[[ ! -s err ]] || fail "sqlite3 complains: $(cat err)"

# Every figure of the JSON comes back from the CSV, under the same name.
# shellcheck disable=SC2016 # jq's variables
satisfies report.json '
    def same($cell): . == (if $cell == "" then null else $cell | tonumber end);
    [.processes[].scopes[]] | length == ($csv[0] | length) and ([., $csv[0]] | transpose | all(
        . as [$scope, $row] | $scope.recent | keys | all(. as $key |
            ($scope[$key] | same($row[$key])) and ($scope.recent[$key] | same($row["recent_" + $key])))))
' --slurpfile csv rows.json || fail "the CSV and the JSON differ"

expect_json rows.json '.[0] | [.name, .host, .build, .run] | map(.[:1]) | join("") == "\u0027" * 4'
expect_json rows.json '.[0].host[1:] == "@host,\"a\"\\r\\n" and .[-1].name == "game"'
expect_json rows.json '["/say \"hi\", then", "/two\\nlines", "/한글 🎮", "/=1+1"] - map(.path) == []'

profview report --format folded game.jsonl | sort >game.folded
diff - game.folded <<'END' || fail "wrong stacks"
game;main;Audio 10000000
game;main;Step 10000000
game;main;Step;/Library/String 5000000
game;main;Step;Solve 35000000
game;main;Vsync (idle) 40000000
game;worker;/Step/Solve 10000000
END

profview report --format folded odd.jsonl >odd.folded
expect_text odd.folded ';main;semi:colon 1000'
expect_text odd.folded ';main;Level_12 1000'
expect_text odd.folded ';pool:\x1b_2;say "hi", then 1000'
[[ $(grep -cE '^[^;]+;[^;]+;[^;]+ 1000$' odd.folded) == 12 ]] || fail "wrong lines: $(cat odd.folded)"
