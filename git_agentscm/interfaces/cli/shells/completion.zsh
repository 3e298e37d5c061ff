#compdef git-agentscm
#description carry a patch series over upstream releases

# zsh's own git completion calls this, with words[1] being the subcommand.
_git-agentscm() {
	local -a found
	found=(${(f)"$(git agentscm completion zsh --words=${^words[2,CURRENT-1]} "--words=$PREFIX" 2>/dev/null)"})
	compadd -a found
}

# The completion that ships with git calls this instead, emulating ksh.
_git_agentscm() {
	local i args=()
	for ((i = ${__git_cmd_idx:-1} + 1; i < cword; i++)); do
		args+=("--words=${words[i]}")
	done
	__gitcomp_nl "$(git agentscm completion zsh "${args[@]}" "--words=$cur" 2>/dev/null)"
}

# Autoloaded from fpath, this file is the function's body. Sourced, it only defines it.
if [[ ${zsh_eval_context[-1]} == loadautofunc ]]; then
	_git-agentscm "$@"
fi
