function __git_agentscm_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    while set -q words[1]
        set -l word $words[1]
        set -e words[1]
        string match --quiet --regex '^(.*git-)?agentscm$' -- $word; and break
    end
    set -l current (commandline --current-token --cut-at-cursor)
    git agentscm completion fish --words=$words "--words=$current" 2>/dev/null
end

complete --command git-agentscm --no-files --arguments '(__git_agentscm_complete)'
complete --command git --no-files --condition '__fish_seen_subcommand_from agentscm' --arguments '(__git_agentscm_complete)'
