import pytest

from git_agentscm.git.merging.containment import has_change
from git_agentscm.git.repository import Repository


@pytest.mark.parametrize("file", [".gitattributes", ".git/info/attributes"])
@pytest.mark.parametrize("rule", ["a merge=ours", "a merge=union", "a !merge"])
def test_no_attribute_decides_whether_a_tree_has_a_change(team, file, rule):
    team.git("config", "merge.ours.driver", "true")
    team.git("config", "merge.default", "ours")
    start = team.commit("Attributes", {file: rule})
    team.branch("taken", a={5: "five"})
    team.branch("other", a={10: "ten"})
    team.branch("rival", a={15: "rival"})
    main = team.edit("a", {5: "five", 15: "main"}, "Take one")
    with Repository(team.path) as repo:
        for since in (None, start, team.tree(start)):
            tips = map(team.rev, ("taken", "other", "rival"))
            assert [has_change(repo, main, tip, since=since) for tip in tips] == [True, False, False]
