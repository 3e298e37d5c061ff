"""Each everyday command has a budget of git processes, which includes those that git itself starts."""

from world import Repo, Team

# They hold for the oldest git and the newest, and add up to 160.
BUDGETS = {
    "init": 12,
    "status": 6,
    "rebase": 22,
    "publish": 18,
    "sync": 7,
    "work start": 12,
    "propose": 18,
    "work status": 9,
    "review diff": 8,
    "accept": 21,
    "work clean": 20,
    "report": 7,
}


def test_no_command_starts_more_processes_than_its_budget(fork, tmp_path):
    used = {}

    def count(repo, name, *words):
        trace = tmp_path / f"trace of {name}"
        done = repo.process("git-agentscm", *name.split(), *words, env={"GIT_TRACE2": str(trace)})
        assert done.status == 0, done
        used[name] = [
            row.partition(" start ")[2] for row in trace.read_text().split("\n") if " start " in row
        ]

    fork.edit("a", {3: "fork"}, "Patch a")
    fork.edit("b", {3: "fork"}, "Patch b")
    fork.git("push")
    fork.upstream.edit("a", {18: "upstream"}, "Move on")
    fork.git("fetch", "upstream")
    count(fork, "init", "--upstream", "upstream/main")
    for name in ("status", "rebase", "publish", "sync"):
        count(fork, name)
    assert fork.origin.subjects("v1..main") == ["Move on", "Patch a", "Patch b"]

    team, topic = Team(tmp_path / "team"), Repo(tmp_path / "topic")
    remote = team.clone("team.git", "--bare")
    team.git("remote", "add", "-f", "origin", remote.path)
    team.git("branch", "-u", "origin/main")
    count(team, "work start", "Topic", "--worktree", "--path", "../topic", "--as", "ann")
    topic.edit("a", {5: "topic"}, "Topic")
    count(topic, "propose", "--as", "ann")
    count(topic, "work status", "--as", "ann")
    count(team, "review diff", "topic", "--as", "bob")
    count(team, "accept", "topic", "--push", "--as", "bob")
    count(team, "work clean")
    count(team, "report")
    assert "topic" in remote.git("show", "main:a")
    assert not topic.path.exists()

    over = {name: len(used[name]) for name, budget in BUDGETS.items() if len(used[name]) > budget}
    assert not over, "\n".join([str(over), *(row for name in over for row in (f"== {name}", *used[name]))])
