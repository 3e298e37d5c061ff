# `verbose` shows a warning although the hook passes.
- id: agentscm-pre-commit
  name: git agentscm leases and collisions
  description: Warn of others' leases on what is staged, and of collisions with it.
  entry: git-agentscm hook run pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: agentscm-pre-push
  name: git agentscm published series
  description: Stop a push that would erase commits of a published series.
  entry: git-agentscm hook run pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
