# Bash completion for profview. Commands, options and their choices come from --help, so they are
# always those of the profview that is about to run.

# _profview_columns PROGRAM: the error for an unknown column lists them all.
_profview_columns() {
    sed -n 's/,//g; s/.* one of \(.*\) not .*/\1/p' < <("$1" report --sort '?' 2>&1)
}

# _profview_options PROGRAM [COMMAND]: prints "--option [ARGUMENT]" for each of its options.
_profview_options() {
    "$@" --help 2>/dev/null | sed -nE 's/^  (--[a-z-]+( [A-Z]+\b| [a-z-]+(\|[a-z-]+)+)?).*/\1/p'
}

# _profview_run WORD: after `profview run`, completes the program. Its arguments are its own, so they
# are left to file names. Fails at an option of profview's, or at its value.
_profview_run() {
    local i
    for ((i = 2; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --output) [[ ${COMP_WORDS[++i]} != = ]] || ((++i)) ;;
        --) ;;
        *) COMPREPLY=() && return ;;
        esac
    done
    [[ $i == "$COMP_CWORD" && $1 != -* ]] || return 1
    compopt -o filenames
    mapfile -t COMPREPLY < <(compgen -c -- "$1")
}

_profview() {
    local program=$1 current=$2 previous=$3 commands command=() option argument words=
    commands=$("$program" --help 2>/dev/null | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) .*/\1/p')
    if ((COMP_CWORD > 1)) && [[ $'\n'$commands$'\n' == *$'\n'"${COMP_WORDS[1]}"$'\n'* ]]; then
        command=("${COMP_WORDS[1]}")
    fi
    if [[ ${command[*]} == run ]] && _profview_run "$current"; then
        return
    fi
    # Bash splits --format=json into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    while read -r option argument; do
        if [[ $option == "$previous" && $argument ]]; then
            case $argument in
            COLUMN) words=$(_profview_columns "$program") ;;
            *'|'*) words=${argument//|/ } ;;
            *) words= ;;
            esac
            [[ $argument == FILE ]] || compopt +o default
            break
        elif [[ $current == -* ]]; then
            words+=" $option"
        elif ((COMP_CWORD == 1)); then
            words=$commands
        fi
    done < <(_profview_options "$program" "${command[@]}")
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Where nothing else matches, file names do.
complete -o default -F _profview profview
