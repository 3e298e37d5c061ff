# Copy hooks/lefthook/* into your repository's .lefthook/, and add this to your lefthook.yml.
# They are scripts because lefthook skips a command when no file has changed, as in a push that only removes commits.
pre-commit:
  scripts:
    agentscm.sh:
      runner: sh
pre-push:
  scripts:
    agentscm.sh:
      runner: sh
      use_stdin: true
