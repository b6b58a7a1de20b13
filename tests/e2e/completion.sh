#!/usr/bin/env bash
# Bash completes every command, option, choice and column that the man page has from the tables.
# shellcheck source=tests/e2e/lib.sh
source "$SOURCE_DIR/tests/e2e/lib.sh"
# shellcheck source=viewer/profview.bash
source "$SOURCE_DIR/viewer/profview.bash"

# The real one works only while bash itself is completing.
compopt() { :; }

# expect_offer 'WORD...' TYPED...: exactly these are offered for the last of the typed words.
expect_offer() {
    COMP_WORDS=(profview "${@:2}")
    COMP_CWORD=$(($# - 1))
    _profview profview "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    [[ $(xargs -n 1 <<<"${COMPREPLY[*]}" | sort) == "$(xargs -n 1 <<<"$1" | sort)" ]] ||
        fail "'profview ${*:2}' offers '${COMPREPLY[*]}', not '$1'"
}

# table NAME: as manual_tables writes it, without fonts.
table() {
    printf '.\\" TABLE %s\n.\\" END\n' "$1" | manual_tables |
        sed 's/\\f.//g; s/\\-/-/g; /^\.\\"/d'
}

commands=$(table commands | sed -n 's/^\.SS profview //p')
expect_offer "$commands" ''
expect_offer "$(table columns | tr -d ,.)" report --sort ''

for command in '' $commands; do
    title="profview${command:+ $command}"
    table commands | sed -n "/^\.SS $title\$/,/^\.SS/{/^--/p}" >options
    if table synopsis | grep -q "^$title \[.*SOURCE"; then
        table 'source options' | grep '^--' >>options
    fi
    expect_offer "$(cut -d ' ' -f 1 options) --help --version" ${command:+"$command"} --
    while read -r option choices; do
        [[ $choices != *'|'* ]] || expect_offer "${choices//|/ }" ${command:+"$command"} "$option" ''
    done <options
done

expect_offer sample_recording run sample_rec
expect_offer sample_recording run --output = file -- sample_rec
expect_offer '' run --output sample_rec
expect_offer '' run game --

# In a real shell, which splits words its own way and knows the files.
touch 'my run.jsonl'
{ cat "$SOURCE_DIR/viewer/profview.bash" && echo "PS1='ready> '"; } >bashrc
terminal new-session -d -s shell env HISTFILE= INPUTRC=/dev/null bash --rcfile bashrc
expect_screen shell 'ready>'
terminal send-keys -t shell 'profview rep' Tab '--form' Tab 'j' Tab '--sort=sav' Tab 'my' Tab
expect_screen shell 'profview report --format json --sort=saved my\ run.jsonl'
terminal send-keys -t shell ' --for my' Tab '.'
expect_screen shell '--for my.'
