name: Rebase onto upstream
on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: rebase-onto-upstream
env:
  AGENTSCM_AGENT: nightly-rebase
  # Where to install git agentscm from. Pin a commit.
  SOURCE: git+https://example.com/git-agentscm.git@COMMIT
jobs:
  propose:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install
        run: pipx install "git-agentscm[forge] @ $SOURCE"
      - name: Forecast and rebase
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git config credential.https://github.com.helper '!gh auth git-credential'
          git agentscm init
          git agentscm sync --records-only
          git agentscm rebase -n
          git agentscm rebase
      - name: Verify
        run: |
          git agentscm trust --yes
          git agentscm check
          git agentscm verify
      - name: Propose
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          git agentscm sync --records-only
          if [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ]; then
            git agentscm publish --propose
          fi
