#compdef @PLAIN_PROGRAMS@
# Tab completion for zsh, written by cmdloom.
_cmdloom_complete() {
    local line lead paths answer result=1
    local -a described unfinished expl typed=("${(@)words[1,CURRENT-1]}") expansion
    if [[ -o complete_aliases ]]; then  # Otherwise zsh has expanded the alias.
        expansion=(${(z)aliases[$typed[1]]})
        (( $#expansion && ! ${expansion[(Ie)$typed[1]]} )) && typed[1]=($expansion)
    fi
    local program=${(Q)typed[1]}
    [[ $typed[1] == '~/'* ]] && program=$HOME${program#\~}
    answer=$(
        export CMDLOOM_COMPLETE=zsh CMDLOOM_COMPLETE_LINE="${(j: :)typed} $QIPREFIX$IPREFIX$PREFIX"
        { "$program" --help </dev/null } 2>/dev/null
    )
    for line in "${(@f)answer}"; do
        case $line in
            'cmdloom:word '*) described+=("${line#* }") ;;
            'cmdloom:nospace '*) unfinished+=("${line#* }") ;;
            'cmdloom:lead '*) lead=${line#* } ;;
            'cmdloom:file '*) paths=files ;;
            'cmdloom:directory '*) paths=${paths:-directories} ;;
        esac
    done
    # A lead with quotes or variables differs from what was typed, so count up to its last character.
    [[ -n $lead ]] && { compset -P "${(b)lead}" || compset -P ${#${(M)${(s::)lead}:#$lead[-1]}} "*${(b)lead[-1]}" }
    # The program has chosen the values. With `ignore_case` their case may differ from what was typed.
    local any_case='m:{[:lower:][:upper:]}={[:upper:][:lower:]}'
    described=("${(@)described:|unfinished}")
    (( $#described + $#unfinished )) &&
        _describe -t values value described -M $any_case -- unfinished -M $any_case -S '' && result=0
    if [[ -n $paths && ${(Q)PREFIX} == \~* && $PREFIX != */* ]]; then  # zsh offers users only at a word's start.
        () { compset -P 1 '*\~' && _users -S / } && return 0
    fi
    case $paths in
        files) _files && result=0 ;;
        directories) _wanted directories expl directory _path_files -/ && result=0 ;;
    esac
    return result
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    compdef _cmdloom_complete @PROGRAMS@
    _cmdloom_complete "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
    compdef _cmdloom_complete @PROGRAMS@
fi
