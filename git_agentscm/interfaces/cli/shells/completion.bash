# Git's own completion calls _git_agentscm for `git agentscm`, with words, cword and cur set.
_git_agentscm() {
	local i start=${__git_cmd_idx:-1} args=()
	for ((i = start + 1; i < cword; i++)); do
		args+=("--words=${words[i]}")
	done
	local found
	found=$(git "${__git_C_args[@]}" agentscm completion bash "${args[@]}" "--words=$cur" 2>/dev/null)
	if [[ $cur == --*=* ]]; then
		__gitcomp_nl "${found//"${cur%%=*}="/}" "" "${cur#*=}"
	else
		__gitcomp_nl "$found"
	fi
}
