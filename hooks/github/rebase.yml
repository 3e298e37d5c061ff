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
      - name: Take in the open proposal
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git config "credential.$GITHUB_SERVER_URL.helper" \
            "!f() { echo username=x-access-token; echo password=\"\$GITHUB_TOKEN\"; }; f"
          git agentscm init
          git agentscm pr refresh
          git agentscm sync --proposal --set-aside
      # Checks, standing answers and patches' commands run upstream's new code, so this step has no token.
      # No such command is trusted before it, and none runs after it.
      - name: Rebase and check
        run: |
          git agentscm trust --yes
          if git agentscm rebase ${RELEASES:+--onto "$RELEASES"} --resolve --set-aside; then
            # Whatever did not pass, or could not run, is named in the request.
            git agentscm rebase ${RELEASES:+--onto "$RELEASES"} -n --check || true
          else
            # A merge of upstream can set nothing aside. It stops on a detached HEAD.
            test -z "$(git branch --show-current)"
          fi
      - name: Propose
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ] && git symbolic-ref -q HEAD; then
            echo "The fork is up to date, so there is nothing to propose." >>"$GITHUB_STEP_SUMMARY"
          else
            git agentscm sync --records-only
            git agentscm pr propose --at-stop --summary "$GITHUB_STEP_SUMMARY"
          fi
      - name: Say where it failed
        if: failure()
        run: |
          {
            printf '\n## The job failed\n\nThe log has the cause. This is where it stood:\n\n'
            git agentscm status 2>&1 | sed 's/^/    /'
          } >>"$GITHUB_STEP_SUMMARY"
