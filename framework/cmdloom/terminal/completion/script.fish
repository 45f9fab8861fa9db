# Tab completion for fish, written by cmdloom.
function __cmdloom_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    while string match --quiet --regex '^\w+=' -- $words[1]
        set --erase words[1]
    end
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    type --quiet -- "$program"; or return
    set -lx CMDLOOM_COMPLETE_LINE (commandline --current-process --cut-at-cursor | string collect)
    set -lx CMDLOOM_COMPLETE fish
    $program --help </dev/null 2>/dev/null | string replace --filter --regex '^cmdloom:word ' ''
end

for __cmdloom_program in (string escape --no-quoted -- @PROGRAMS@)
    complete --command $__cmdloom_program --erase
    complete --command $__cmdloom_program --no-files --arguments '(__cmdloom_complete)'
end
set --erase __cmdloom_program
