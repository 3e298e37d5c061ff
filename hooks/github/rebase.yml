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
  # What to follow: upstream's highest release that matches. Leave it empty for upstream's tip.
  RELEASES: "v*"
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
      - name: Forecast
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git config credential.https://github.com.helper '!gh auth git-credential'
          git agentscm init
          git agentscm sync --records-only
          git agentscm rebase ${RELEASES:+--onto "$RELEASES"} --resolve -n --exit-code
      # Checks run upstream's new code, also on each guess, so this step has no token.
      - name: Rebase and verify
        run: |
          git agentscm trust --yes
          git agentscm rebase ${RELEASES:+--onto "$RELEASES"} --resolve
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
