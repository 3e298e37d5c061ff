"""`land` in each strategy, and `collisions`, give what `git merge` gives."""

import functools
import itertools

import pytest
from histories import History, seeds

BRANCHES = ["one", "two", "three"]
ATTRIBUTES = ["top merge=union", "one/* merge=ours", "top -merge", "* merge=ours"]


def awkward(seed, path):
    history = History(seed)
    chance = history.chance
    if chance.random() < 0.2:
        history.attributes("main", chance.choice(ATTRIBUTES))
    for name in BRANCHES:
        history.branch(name, chance.choice(["main", *history.tips]))
        history.change(name)
        for _ in range(chance.randrange(4)):
            history.step(*chance.sample(["main", name], 2))
    for _ in range(chance.randrange(4)):
        history.step(*chance.sample(list(history.tips), 2))
    repo = history.write(path, checkout=None)
    settings = '[merge "ours"]\ndriver = true\n'
    if chance.random() < 0.3:
        settings += f"[diff]\nalgorithm = {chance.choice(['myers', 'patience', 'minimal'])}\n"
    repo.write(".git/config", repo.read(".git/config") + settings)
    return history, repo


@functools.cache
def merged(repo, onto, branch):
    """The commit that `git merge` makes. None if it stops."""
    repo.git("checkout", "--force", "--detach", onto)
    is_clean = repo.git("merge", "--no-ff", branch, check=False) is not None
    return repo.rev("HEAD") if is_clean else None


def rebased(repo, onto, branch):
    """The tree that `git rebase` makes. None if it stops."""
    repo.git("checkout", "--force", "--detach", branch)
    if repo.git("rebase", "--reapply-cherry-picks", onto, check=False) is not None:
        return repo.tree()
    repo.git("rebase", "--quit")
    return None


# The seeds that are named once found a fault.
@pytest.mark.parametrize("seed", sorted({*seeds(6), 14, 212, 259, 299, 481}))
def test_collisions_and_land_agree_with_git_merge(tmp_path, seed):
    history, repo = awkward(seed, tmp_path / "repo")
    check_collisions(history, repo)
    check_landing(history, repo, ["merge", "squash", "rebase"][seed % 3])


def check_landing(history, repo, strategy):
    names, tip = history.chance.sample(BRANCHES, 2), repo.rev("main")
    repo.git("checkout", "--force", "--detach", tip)
    result = repo.ok("land", *names, "--into", "main", "--strategy", strategy)
    landed = {each["branch"]: each for each in result["landed"]}
    refused = {each["branch"]: each["reason"] for each in result["refused"]}
    # Whatever the strategy, a branch comes after those before it as it would after their merges.
    for name in names:
        gits = merged(repo, tip, name)
        if name in landed and not gits:  # Commit by commit, a rebase may get past the conflict.
            assert strategy == "rebase"
            assert landed[name]["tree"] == rebased(repo, tip, name)
            return
        if name in landed:
            assert landed[name]["tree"] == repo.tree(gits)
            tip = gits
        elif name not in refused:
            assert gits and repo.tree(gits) == repo.tree(tip)
        elif gits and strategy != "rebase":
            assert (strategy, refused[name], repo.tree(gits)) == ("squash", "cannot_merge", repo.tree(tip))
        elif gits and ".gitattributes" not in history.tips["main"].files:
            assert rebased(repo, tip, name) != repo.tree(gits)
    assert repo.tree("main") == repo.tree(tip)


def check_collisions(history, repo):
    report = repo.ok("collisions", "--active-days", "0")
    main = repo.rev("main")
    alone = {name: merged(repo, main, name) for name in BRANCHES}
    for name in report["merged_branches"]:
        assert alone[name] and repo.tree(alone[name]) == repo.tree("main")
    found = {item["id"]: item["base_merge"]["result"] for item in report["items"]}
    assert found == {name: "clean" if alone[name] else "conflict" for name in found}
    conflicts = {frozenset(pair["items"]) for pair in report["collisions"] if pair["level"] == "conflict"}
    for pair in itertools.combinations([name for name in found if alone[name]], 2):
        orders = list(itertools.permutations(pair))
        if not any(history.tips[lower].mark in history.reached(upper) for lower, upper in orders):
            stops = not all(merged(repo, alone[first], second) for first, second in orders)
            assert (frozenset(pair) in conflicts) == stops, pair
