# Tab completion for bash, written by cmdloom.
_cmdloom_complete() {
    local program=${1-${COMP_WORDS[0]}} typed=${COMP_LINE:0:COMP_POINT} line expansion seen=' '
    local first_word='^ *([A-Za-z_][A-Za-z0-9_]*=[^ ]* +)*("[^"]*"|'"'[^']*'"'|(\\.|[^ ])+)'
    while [[ $seen != *" $program "* ]] && line=$(alias -- "$program" 2>/dev/null); do
        seen+="$program "
        eval "expansion=${line#*=}"  # bash has quoted it.
        # An alias such as `t='time t'` wraps the program of its own name.
        [[ " $expansion " != *" $program "* && $expansion =~ $first_word ]] || break
        typed=$expansion${typed#*"$program"} program=${BASH_REMATCH[2]}
    done
    [[ $program == '~/'* ]] && program=$HOME${program:1}
    case $program in
        \"*\" | \'*\') program=${program:1:${#program}-2} ;;
        *) program=${program//\\/} ;;
    esac
    COMPREPLY=()
    while IFS= read -r line; do
        case $line in
            'cmdloom:word '*) COMPREPLY+=("${line#* }") ;;
            'cmdloom:nospace '*)
                if type compopt &>/dev/null; then
                    compopt -o nospace 2>/dev/null
                else  # bash 3.2. Of two replies it inserts what they share, and no space.
                    COMPREPLY+=("${COMPREPLY[0]} ")
                fi ;;
        esac
    done <<<"$(
        export CMDLOOM_COMPLETE=bash CMDLOOM_COMPLETE_LINE="$typed" \
            CMDLOOM_COMPLETE_WORD="${2-${COMP_WORDS[COMP_CWORD]-}}" \
            CMDLOOM_COMPLETE_ACTION="${COMP_TYPE-}" CMDLOOM_COMPLETE_COLUMNS="${COLUMNS-}"
        { "$program" --help </dev/null; } 2>/dev/null
    )"
    return 0
}
complete -F _cmdloom_complete -- @PROGRAMS@
