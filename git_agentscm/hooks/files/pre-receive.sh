#!/bin/sh
# Installed by `git agentscm hook install`. `git agentscm hook uninstall --server` puts back what was here.
# Do not edit it: put your own checks in the file that $kept names.
kept=${0%/*}/pre-receive.before-agentscm

# A server's git often has another PATH than the shell that installed this.
program=$(command -v git-agentscm || git config agentscm.program)
if [ ! -x "$program" ]; then
	echo "git agentscm is not installed on this server, so no push can be checked." >&2
	exit 1
fi

updates=$(cat)
printf '%s\n' "$updates" | "$program" hook run pre-receive || exit
[ ! -x "$kept" ] || printf '%s\n' "$updates" | "$kept" "$@"
