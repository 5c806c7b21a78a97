# shellcheck shell=bash
# For bash-completion. mbplan itself says what may come next: see src/cli/complete.h.

_mbplan() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    _init_completion -s -n : || return

    local program=$1 kind word quoted
    __expand_tilde_by_ref program
    {
        read -r kind
        while IFS=$'\t' read -r word _; do
            # Names come from the project's files, so none may reach the line as shell syntax.
            printf -v quoted %q "$word"
            if [[ $cur == [\'\"]* ]]; then
                if [[ $word == "${cur:1}"* && $word != *[\'\"\\\$\`!]* ]]; then COMPREPLY+=("$word"); fi
            elif [[ $quoted == "$cur"* || $word == "$cur"* ]]; then
                COMPREPLY+=("$quoted")
            fi
        done
    } < <("$program" __complete "${words[@]:1:cword}" 2>/dev/null)

    case $kind in
        files) _filedir ;;
        folders) _filedir -d ;;
    esac
    [[ $cur == [\'\"]* ]] || __ltrim_colon_completions "$cur"
}

complete -F _mbplan mbplan
